"""The papers' experiments as whole commands. The full runs' plots and tables go into the manual."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

from scenarios import DATA

KEPT = harness.ROOT / "docs" / "papers"


def seconds(*words, keep=False):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "factorgm", "experiment", *map(str, words), "-o", folder]
        took, _ = harness.timed(lambda: subprocess.run(command, check=True, capture_output=True))
        if keep:
            shutil.copy(Path(folder, "summary.csv"), KEPT / f"{words[0]}.csv")
            for plot in Path(folder).glob("*.png"):
                shutil.copy(plot, KEPT / plot.name.replace(" ", "-"))
    return took


if __name__ == "__main__":
    KEPT.mkdir(exist_ok=True)
    harness.header("experiment", "`--quick`", "in full")
    for words in (["tr04-04"], ["tr03-21"], ["line-pairs", "--data", DATA / "matching" / "lines"]):
        seconds(*words, "--trials", 1)  # compiles
        quick, full = seconds(*words, "--quick", "-j", 2), seconds(*words, "-j", 2, keep=True)
        harness.row(f"`{words[0]}`", f"{quick:.1f} s", f"{full / 60:.1f} min")
    one, two = (seconds("tr04-04", "--trials", 100, "-j", workers) for workers in (1, 2))
    print(f"\n100 trials of `tr04-04` take {one:.0f} s on one worker", end=" ")
    print(f"and {two:.0f} s on two: {one / two:.2f}x.")
