"""docs/reference.md leaves nothing out, and lists no flag that is gone."""

import re
from dataclasses import fields

import pytest
from support import ROOT

import hornbeam as hb
from hornbeam.cli import COMMANDS
from hornbeam.data.reading import Reading
from hornbeam.learn.options import Options

PAGE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
DECLARED = [*fields(Options), *fields(Reading)]
FLAG = re.compile(r"--[a-z][a-z-]*")


def row(start):
    return next((line for line in PAGE.splitlines() if line.startswith(f"| `{start}")), "")


@pytest.mark.parametrize("option", DECLARED, ids=lambda option: option.name)
def test_each_option_has_a_row_with_its_choices(option):
    assert (line := row(f"{option.name}`"))
    assert [choice for choice in option.metadata["choices"] if f"`{choice}`" not in line] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_a_row_with_its_own_flags(command, hornbeam):
    section = hornbeam(command, "--help")[1].split("\noptions:\n")[1].split("\n\n")[0]
    own = set(re.findall(r"^  (?:-\w[^,\n]*, )?(--[a-z-]+)", section, re.MULTILINE)) - {"--help"}
    assert (line := row(f"hornbeam {command} "))
    assert set(FLAG.findall(line)) == own


def test_each_public_name_is_listed():
    names = [f"hb.{name}" for name in hb.__all__]
    names += [f"tree.{name}" for name in dir(hb.DecisionTree) if not name.startswith("_")]
    names += [f"model.{name}" for name in dir(hb.Ensemble) if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"`{name}\b", PAGE)] == []
