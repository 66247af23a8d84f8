"""How far ``found`` and ``confidence`` can be trusted; real data; and a large scene."""

import harness

import astroalign
import numpy as np
from matching_peers import settings
from scenarios import DATA, line_pair, protein, stars, synthetic
from scipy.spatial.distance import cdist

import factorgm_matching as fm


def trials(generator, count):
    return [generator(np.random.default_rng([2027, k])) for k in range(count)]


def calibration():
    unrelated = sum(
        fm.match_points(*t[:2]).found for t in trials(synthetic(10, 50, 0, strays=10), 500)
    )
    print(f"Unrelated pairs, 10 in 50: {unrelated} of 500 found.")
    harness.header(
        "10 in 50, 400 trials",
        "found",
        "accuracy of matched nodes",
        "their mean confidence",
        "accuracy at 0.9 or more (nodes)",
    )
    for jitter in (2, 7):
        made = trials(synthetic(10, 50, jitter), 400)
        matches = [fm.match_points(*trial[:2]) for trial in made]
        mapping, confidence = (
            np.hstack([getattr(m, key) for m in matches]) for key in ("mapping", "confidence")
        )
        right = mapping == np.hstack([trial.truth for trial in made])
        harness.row(
            f"jitter {jitter}",
            f"{np.mean([m.found for m in matches]):.3f}",
            f"{right[mapping >= 0].mean():.3f}",
            f"{confidence[mapping >= 0].mean():.3f}",
            f"{right[confidence >= 0.9].mean():.3f} ({(confidence >= 0.9).sum()})",
        )


def with_astroalign(template, scene):
    try:
        transform, _ = astroalign.find_transform(template, scene, max_control_points=200)
    except (astroalign.MaxIterError, ValueError):
        return np.full(len(template), -1)
    return cdist(transform(template), scene).argmin(axis=1)


def ours(template, scene):
    return fm.match_points(template, scene).mapping


def report(name, matcher, made):
    results = [harness.timed(matcher, *trial[:2]) for trial in made]
    accuracy = np.array(
        [trial.accuracy(mapping) for trial, (_, mapping) in zip(made, results, strict=True)]
    )
    seconds = np.mean([seconds for seconds, _ in results])
    harness.row(
        name,
        len(made),
        f"{accuracy.mean():.3f}",
        f"{np.mean(accuracy >= 0.8):.3f}",
        harness.ms(seconds),
    )


def real_data():
    harness.header("job", "trials", "accuracy", "trials with 80% right", "time")
    fields = trials(stars, 200)
    report("stars", ours, fields)
    # astroalign's tolerance is two pixels of the scene.
    report("stars, astroalign", with_astroalign, [t._replace(scene=t.scene * 2000) for t in fields])
    for name in ("1gya", "1l2y"):
        report(f"protein {name}", ours, trials(protein(name), 100))
    for name in ("building_rotation", "outdoor_rotation", "outdoor_light"):
        template, scene, partners = line_pair(name)
        seconds, match = harness.timed(fm.match_segments, template, scene)
        accuracy = np.mean(
            [own in right for own, right in zip(match.mapping, partners, strict=True)]
        )
        harness.row(f"lines, {name}", 1, f"{accuracy:.3f}", "", harness.ms(seconds))


def large_scene():
    harness.header("10 in 1,000, jitter 0.5", "trials", "accuracy", "trials with 80% right", "time")
    made, peers = trials(synthetic(10, 1000, 0.5), 100), settings(False, 0.5)
    report("factorgm", ours, made)
    for name, count in [
        ("ipfp, complete, length 0.5", 2),
        ("pylibmgm 1, complete, length 0.5", 2),
        ("pycpd rigid", 10),
    ]:
        report(name, peers[name], made[:count])
    program = (
        "import numpy, scenarios, factorgm_matching as fm;"
        "fm.match_points(*scenarios.synthetic(10, 1000, 0.5)(numpy.random.default_rng(0))[:2])"
    )
    print(f"\nOur peak memory there: {harness.peak_memory(program)[0] / 1e6:.0f} MB.")


if __name__ == "__main__":
    calibration()
    if DATA.exists():
        real_data()
    large_scene()
