"""Each job of ``jobs.py`` at a usual size and at ten times that. Give words to run only some."""

import json
import os
import subprocess
import sys
import tempfile

import harness


def measure(name, size):
    """Prints the seconds of a first call and of a repeat, and the bytes that the calls add."""
    from jobs import JOBS

    job = JOBS[name][1](size)
    if isinstance(job, list):
        program = f"from factorgm.cli.main import main; main({job}, standalone_mode=False)"
        runs = [harness.timed(harness.peak_memory, program, ".") for _ in range(2)]
        print(json.dumps([runs[0][0], runs[1][0], runs[1][1][0]]))
        return
    before = harness.reset_peak()
    first = harness.timed(job)[0]
    added = harness.own_peak() - before
    repeats = [harness.timed(job)[0] for _ in range(5 if first < 0.5 else 1)]
    print(json.dumps([first, min(repeats), added]))


def in_a_new_process(name, size):
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, os.path.abspath(__file__), "--one", name, str(size)]
        run = subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, check=True, timeout=120)
    return json.loads(run.stdout)


if __name__ == "__main__" and sys.argv[1:2] == ["--one"]:
    measure(sys.argv[2], int(sys.argv[3]))
elif __name__ == "__main__":
    from jobs import JOBS

    harness.header("job", "size", "first", "repeat", "at 10x: first", "repeat", "growth", "memory")
    for name, (size, _) in JOBS.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            usual, large = in_a_new_process(name, size), in_a_new_process(name, 10 * size)
            seconds = map(harness.ms, [*usual[:2], *large[:2]])
            growth = harness.times(large[1] / usual[1])
            harness.row(name, f"{size:,}", *seconds, growth, f"{large[2] / 1e6:,.0f} MB")
