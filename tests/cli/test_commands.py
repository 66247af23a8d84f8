import json
import math
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from factorgm import FactorGMError, registry

ASIA = Path(__file__).parents[2] / "examples" / "asia.bif"
SEEN = ("-e", "xray=yes", "-e", "dysp = yes")


def test_asia(command, tmp_path):
    posterior = json.loads(command("marginals", ASIA, *SEEN, "--json").stdout)
    assert math.exp(posterior["log_z"]) == pytest.approx(0.070670, abs=5e-7)
    (file := tmp_path / "seen.json").write_text('{"xray": "yes", "dysp": [1, 0]}')
    best = json.loads(command("solve", ASIA, "--evidence-file", file, "--json").stdout)
    assert math.exp(best["log_score"]) == pytest.approx(0.025933, abs=5e-7)
    assert "proved optimal" in command("solve", ASIA, *SEEN).stdout
    assert command("marginals", ASIA, *SEEN, "-o", tmp_path / "p.csv").exit_code == 0
    assert "xray,yes,1.0" in (tmp_path / "p.csv").read_text()


def test_convert_and_info(command, tmp_path):
    assert command("convert", ASIA, tmp_path / "asia.UAI.gz").exit_code == 0
    record = json.loads(command("info", tmp_path / "asia.UAI.gz", "--json").stdout)
    assert (record["variables"], record["width"], record["table_size"], record["bayesian"]) == (
        8,
        2,
        40,
        True,
    )
    assert "width" in command("info", ASIA).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("solve", "absent.bif"), "cannot read absent.bif"),
        (("solve", "model.txt"), "unknown format 'txt'"),
        (("solve", ASIA, "-e", "xray"), "VAR=STATE"),
        (("solve", ASIA, "-e", "x-ray=yes"), "Did you mean 'xray'"),
        (("solve", ASIA, "-e", "xray=yes", "-e", "xray=no"), "two values"),
        (("solve", ASIA, "-e", "tub=yes", "-e", "either=no"), "impossible"),
        (("marginals", ASIA, "--memory-limit", "lots"), "500MB"),
        (("slove",), "Did you mean 'solve'"),
    ],
)
def test_bad_input_exits_2(command, words, message):
    result = command(*words)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_broken_or_doubled_plug_in_breaks_nothing_else(command, monkeypatch):
    real = registry.installed
    extra = [("faulty", "no_such_module:x"), ("twin", "math:sin"), ("twin", "math:cos")]
    monkeypatch.setattr(
        registry,
        "installed",
        lambda kind: (*real(kind), *(EntryPoint(*each, kind) for each in extra)),
    )
    assert "solve" in command("--help").stdout
    assert "no_such_module" in command("faulty").stderr
    with pytest.raises(FactorGMError, match="math:sin and math:cos"):
        registry.resolve("topology", "twin")
