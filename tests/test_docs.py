"""The examples in the README and the manual run, and print what their comments say."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if "```python" in text])
def test_python_examples(page):
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL))
    printed = []
    exec(code, {"print": lambda *values: printed.append(" ".join(map(str, values)))})
    promised = re.findall(r"^print\(.*?(?:  # (.*))?$", code, re.MULTILINE)
    assert printed == [promise or line for promise, line in zip(promised, printed, strict=True)]


def test_command_examples(command):
    lines = re.findall(r"^factorgm (\w+ examples/.*)", PAGES["files.md"], re.MULTILINE)
    assert len(lines) == 5
    for line in lines:
        assert command(*shlex.split(line)).exit_code == 0


def test_the_readmes_match_runs_and_is_compiled_only_once():
    words = re.search(r"bin/factorgm (.*)", PAGES["README.md"])[1].split()
    for _ in range(2):
        run = subprocess.run(
            [sys.executable, "-m", "factorgm", *words], capture_output=True, text=True
        )
        assert "found; 12 of 12 matched" in run.stdout
    assert run.stderr == ""


def test_importing_loads_no_heavy_library():
    program = "import sys, factorgm, factorgm_matching\n"
    program += "print({'numba', 'pgmpy', 'networkx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
