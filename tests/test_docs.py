"""The examples in the README and the manual run, and print what their comments say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from environments import new_environment

import factorgm as fg
import factorgm_matching as fm

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return "".join(code for kind, _, code in BLOCK.findall(PAGES[page]) if kind == language)


@pytest.fixture
def page(request, tmp_path, monkeypatch):
    """An empty folder but for the examples, and the files that the page says to save."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for _, name, text in BLOCK.findall(PAGES[request.param]):
        if name:
            Path(name).write_text(text, "utf-8")
    return request.param


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], indirect=True)
def test_python_examples(page):
    code, printed = blocks(page, "python"), []
    exec(code, {"print": lambda *values: printed.append(" ".join(map(str, values)))})
    promised = re.findall(r"^print\(.*?(?:  # (.*))?$", code, re.MULTILINE)
    assert printed == [promise or line for promise, line in zip(promised, printed, strict=True)]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("^factorgm ", blocks(p, "sh"), re.M)], indirect=True
)
def test_command_examples(page, tmp_path_factory):
    """Long runs and the set-up of a machine are in ``console`` blocks, which are not run."""
    script = blocks(page, "sh")
    python = (
        new_environment(tmp_path_factory.mktemp("env"))
        if "pip install" in script
        else sys.executable
    )
    start = f'set -e; python() {{ "{python}" "$@"; }}; factorgm() {{ python -m factorgm "$@"; }}\n'
    offline = os.environ | {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # sic: 0 is off
    run = subprocess.run(
        ["bash", "-c", start + script], env=offline, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", ["README.md"], indirect=True)
def test_the_readmes_match_runs_and_is_compiled_only_once(page):
    words = re.search(r"bin/factorgm (.*)", PAGES[page])[1].split()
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


def test_the_manual_builds_strictly_and_has_every_public_name(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    run = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    reference = (tmp_path / "api.html").read_text("utf-8")
    assert [
        n for n in fg.__all__ + fm.__all__ if not re.search(rf'id="[\w.]+\.{n}"', reference)
    ] == []
