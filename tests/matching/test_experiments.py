import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scenarios import DATA, synthetic
from scipy import stats

import factorgm as fg
import factorgm_matching as fm
from factorgm_matching.experiments.design import BUILT_IN, Setting
from factorgm_matching.experiments.problems import draw_trial

DESIGN = """
trials = 6
[shared]
sigma = 5
invariance = "isometry"
one_to_one = false
allow_unmatched = false
[[sweeps]]
name = "noise"
problem = "points"
template_size = 6
scene_size = 12
jitter = [0, 12]
[[methods]]
name = "=JT4"
topology = "jt4"
[[methods]]
name = "$mine^$"
topology = "mine.py:chain"
"""
CHAIN = "def chain(template):\n    return [(v, v + 1) for v in range(len(template) - 1)]\n"
run = partial(fm.run_experiment, trusted=True)


@pytest.fixture
def design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    Path("study/mine.py").write_text(CHAIN)
    Path("study/small.toml").write_text(DESIGN)
    return Path("study/small.toml")


def numbers(folder):
    return pd.read_csv(Path(folder, "trials.csv")).drop(columns="seconds")


def test_the_tables_hold_what_the_matcher_gives(design, command):
    assert "would run the code in" in command("experiment", design).stderr
    assert command("experiment", design, "--trusted", "-j", 1).exit_code == 0
    setting, papers = Setting("points", 6, 12, 12.0), {"invariance": "isometry", "sigma": 5}
    papers |= {"one_to_one": False, "allow_unmatched": False, "topology": "spdp"}
    trials = [draw_trial(setting, np.random.default_rng([0, k]), None) for k in range(6)]
    expected = [
        np.mean(t.scene_groups[fm.match(*t[:2], **papers).mapping] == range(6)) for t in trials
    ]
    table, summary = numbers("small-results"), pd.read_csv("small-results/summary.csv")
    np.testing.assert_allclose(table["accuracy"][-6:], expected, rtol=1e-5)
    assert summary["method"].tolist() == ["'=JT4", "$mine^$"] * 2
    assert summary["accuracy"][:2].tolist() == [1, 1]
    interval = stats.ttest_1samp(expected, 0).confidence_interval()
    np.testing.assert_allclose(
        summary.loc[3, ["low", "high"]].tolist(), np.clip(interval, 0, 1), 1e-5
    )
    assert Path("small-results/noise.png").read_bytes().startswith(b"\x89PNG")


def test_any_workers_give_the_same_numbers(design):
    distributed = pytest.importorskip("distributed")
    pairs = [synthetic(8, 20, 2)(np.random.default_rng(seed))[:2] for seed in range(6)]
    run(design, "one", n_jobs=1)
    run(design, "two", n_jobs=2)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        cluster.get_client() as client,
    ):
        run(design, "dask", dask=cluster.scheduler_address)
        matches = fm.match_many(pairs * 10, dask=client, topology="study/mine.py:chain")
        used = client.run(lambda: "factorgm_matching.matching" in sys.modules)
        assert list(used.values()) == [True, True]
    assert numbers("one").equals(numbers("two"))
    assert numbers("one").equals(numbers("dask"))
    for match, pair in zip(matches, pairs * 10, strict=True):
        assert (match.mapping == fm.match_points(*pair, topology="spdp").mapping).all()


def test_a_killed_run_resumes_and_keeps_its_finished_trials(design):
    def finished():
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect("file:out/journal.sqlite?mode=ro", uri=True)) as journal,
        ):
            return set(journal.execute("SELECT * FROM outcomes"))
        return set()

    stall = (
        "import os, time\ncalls = iter(range(5))\n"
        "def chain(template):\n"
        "    if 'STALL' in os.environ and next(calls, None) is None:\n"
        "        time.sleep(600)\n"
    ) + CHAIN.splitlines()[1]
    Path("study/mine.py").write_text(stall)
    words = [
        sys.executable,
        "-m",
        "factorgm",
        "experiment",
        design,
        "-o",
        "out",
        "-j1",
        "--trusted",
    ]
    with subprocess.Popen(words, env=os.environ | {"STALL": "1"}) as process:
        while len(before := finished()) < 10 and process.poll() is None:
            time.sleep(0.1)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    run(design, "out", n_jobs=1)
    run(design, "whole", n_jobs=1)
    assert before < finished()  # with their times, so they were not run again
    assert numbers("out").equals(numbers("whole"))


def test_an_edited_plug_in_is_run_again_and_no_other(design):
    before = run(design, "out", n_jobs=1)
    Path("study/mine.py").write_text("def chain(template):\n    return [(0, 1)]\n")
    after = run(design, "out", n_jobs=1)
    assert after["seconds"][0] == before["seconds"][0]
    assert after["accuracy"][1] < before["accuracy"][1]
    assert run(design, "out", n_jobs=1, fresh=True)["seconds"][0] != before["seconds"][0]


def test_a_strangers_file_in_the_folder_survives(design):
    Path("study/summary.csv").write_text("mine")
    with pytest.raises(fg.FactorGMError, match="not from an experiment"):
        run(design, "study", n_jobs=1)
    assert Path("study/summary.csv").read_text() == "mine"


@pytest.mark.parametrize("name", [*sorted(BUILT_IN.keys() - {"line-pairs"})])
def test_plug_ins_join_a_built_in_experiment(name, design):
    joining = {"topologies": ["study/mine.py:chain"], "similarities": ["tanh"], "only": ["prl"]}
    summary = fm.run_experiment(name, "out", trials=1, n_jobs=1, **joining)
    assert set(summary["method"]) == {"PRL", "mine.py:chain"}
    assert {"gaussian", "tanh"} <= set(summary["similarity"])
    assert not summary.drop(columns=["accuracy", "seconds"]).duplicated().any()


@pytest.mark.shared
def test_the_real_pairs(tmp_path):
    options = {"trials": 1, "only": ["JT3"], "n_jobs": 1, "data": DATA / "matching" / "lines"}
    accuracy = fm.run_experiment("line-pairs", tmp_path, **options).set_index("pair")["accuracy"]
    assert len(accuracy) == 8
    assert accuracy["building_rotation"] > 0.5


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("trials = 6", "trials = 0", "small.toml: trials: .*greater than or equal to 1"),
        ("scene_size", "scene", "sweeps.0.scene: Unknown keys"),
        ("scene_size = 12", "scene_size = [12, 20]", "only one of"),
        ("scene_size = 12", "scene_size = 3", "larger than scene_size"),
        ('"noise"', '"../noise"', "sweeps.0.name"),
        ('"jt4"', '"jt5"', "method '=JT4': unknown topology 'jt5'"),
        ("sigma = 5", "sigma = [1, 2]", "only similarity and k take lists"),
        ("[shared]", "[shared", "not valid TOML.*line 3"),
        ('"jt4"', '"given"', "method '=JT4', trial 0"),
    ],
)
def test_a_faulty_design_is_named(design, old, new, words):
    design.write_text(DESIGN.replace(old, new))
    with pytest.raises(fg.FactorGMError, match=words):
        run(design, "out", n_jobs=1)
