"""Fuzz one parser with atheris: ``python tests/fuzz.py bif -max_total_time=180``.

Any error but a ``FactorGMError`` ends the run, and the input is saved in the current folder.
"""

import logging
import os
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

os.environ["NUMBA_DISABLE_JIT"] = "1"  # numba cannot compile what atheris has rewritten

with atheris.instrument_imports(include=["factorgm", "factorgm_matching"]):
    from readers import READERS

    import factorgm as fg


def attempt(data):
    with suppress(fg.FactorGMError):
        parse(data.decode(errors="replace"))


if __name__ == "__main__":
    parse, samples = READERS[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(samples):
            parse(sample)
            Path(corpus, str(number)).write_text(sample)
        logging.disable()
        warnings.simplefilter("error")
        atheris.Setup([*sys.argv, "-timeout=20", "-rss_limit_mb=6000", corpus], attempt)
        atheris.Fuzz()
