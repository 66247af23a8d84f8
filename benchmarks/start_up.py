"""Whole processes: importing, and the README's match with and without compiled kernels."""

import os
import subprocess
import sys
import tempfile

import harness

MATCH = ["-m", "factorgm", "match", "examples/hubble_patch.csv", "examples/hubble_scene.csv"]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:

        def python(*words):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, *words],
                cwd=harness.ROOT,
                env=environment,
                check=True,
                capture_output=True,
            )

        harness.header("process", "time")
        harness.row("the README's match, first run", harness.ms(harness.timed(python, *MATCH)[0]))
        for name, words in {
            "the README's match, later runs": MATCH,
            "`import factorgm`": ["-c", "import factorgm"],
            "`from factorgm import marginals`, which loads numba": [
                "-c",
                "from factorgm import marginals",
            ],
        }.items():
            harness.row(name, harness.ms(*harness.race([lambda words=words: python(*words)], 5)))
