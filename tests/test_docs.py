"""Every example in the README and the docs runs.

A page's `python` blocks share one namespace. They and the `$ hornbeam` lines of its `console` blocks run in order, in a
temporary folder that holds a copy of `examples/`.
"""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest
from support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("**/*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def needs_shell(line):
    return bool(re.search(r"[|<>;&$*]", re.sub(r"'[^']*'|\"[^\"]*\"", "", line)))


@each_page
def test_examples_run(page, tmp_path, monkeypatch, hornbeam):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block[2], textwrap.dedent(block[3])
        if language == "python":
            lines_above = "\n" * text.count("\n", 0, block.start(3))  # so that a traceback points into the page
            exec(compile(lines_above + code, page, "exec"), namespace)
        elif language == "console":
            for line in re.findall(r"^\$ (hornbeam\b.*)", code.replace("\\\n", " "), re.MULTILINE):
                if needs_shell(line):
                    script = (
                        f'set -o pipefail; hornbeam() {{ {shlex.quote(sys.executable)} -m hornbeam "$@"; }}; {line}'
                    )
                    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
                    status, errors = done.returncode, done.stderr
                else:
                    status, _, errors = hornbeam(*shlex.split(line, comments=True)[1:])
                assert status == 0, f"{line}\n{errors}"


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    links = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
