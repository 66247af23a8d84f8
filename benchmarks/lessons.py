"""The size of a lesson's page, and the time to write it: in Python, and as a whole command."""

import subprocess
import sys
import tempfile
from pathlib import Path

import harness

import numpy as np
from scenarios import DATA

import factorgm as fg
import factorgm_matching as fm


def models():
    yield "asia", fg.example("asia")
    yield "4 x 4 grid", fg.example("grid")
    scene = np.random.default_rng(0).uniform(0, 100, (12, 2))
    papers = {"invariance": "isometry", "one_to_one": False, "allow_unmatched": False}
    match = fm.match_points(scene[:8], scene, topology="jt4", sigma=5, **papers)
    yield "JT4, 8 points in 12", match.model
    for name in ["alarm", "hepar2"] if DATA.exists() else []:
        yield name, fg.read(DATA / "bnlearn" / f"{name}.bif.gz")


def measure(name, model, folder):
    source, page = folder / "model.json", folder / "lesson.html"
    fg.write(model, source)
    command = [sys.executable, "-m", "factorgm", "explain", source, "-o", page]
    seconds = harness.race(
        [lambda: fg.explain(model).save(page), lambda: subprocess.run(command, check=True)], 3
    )
    steps, size = len(fg.explain(model).steps), f"{page.stat().st_size / 1000:,.0f} kB"
    harness.row(name, len(model.variables), steps, size, *map(harness.ms, seconds))


if __name__ == "__main__":
    harness.header("model", "variables", "steps", "page", "explain and save", "whole command")
    with tempfile.TemporaryDirectory() as folder:
        for name, model in models():
            measure(name, model, Path(folder))
