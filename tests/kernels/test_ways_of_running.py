"""Kernels give the same trees compiled, as plain Python, and compiled without Numba's internals."""

from dataclasses import replace

import numba
import pytest
from engine import fit, random_table
from kernel_paths import PATHS, assert_alike, in_new_process

from hornbeam.kernels import jit
from hornbeam.learn import learner


@pytest.fixture(scope="module")
def uncompiled(tmp_path_factory):
    return in_new_process(tmp_path_factory.mktemp("uncompiled"), NUMBA_DISABLE_JIT="1")[0]


@pytest.mark.parametrize("name", PATHS)
def test_plain_python_gives_the_compiled_tree(uncompiled, name):
    assert_alike(uncompiled[name], PATHS[name]())


def test_a_fit_without_numbas_internals(tmp_path):
    before = "import sys; sys.modules['hornbeam.kernels.internals'] = None"
    outcomes, said = in_new_process(tmp_path, ["greedy"], before, NUMBA_DISABLE_JIT="0")
    assert "quick compiler does not work" in said
    assert_alike(outcomes["greedy"], PATHS["greedy"]())


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_the_internals_work_with_this_numba():
    """If not, users still get their trees, but wait longer."""
    from hornbeam.kernels import internals

    assert jit.reference is internals.reference


@pytest.mark.parametrize(
    "options",
    [{"criterion": "gain_ratio"}, {"splits": "multiway"}, {"significance": 0.5}, {"missing": "surrogate"}],
    ids=str,
)
def test_a_classic_part_that_was_left_out_raises(monkeypatch, options):
    problem_of = learner.problem_of
    monkeypatch.setattr(learner, "problem_of", lambda *given: replace(problem_of(*given), classic=None))
    with pytest.raises(RuntimeError, match="left out"):
        fit(random_table(0, 50, 2), **options)
