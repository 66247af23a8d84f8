"""``match_points`` with no options, against peers that are tuned for each row.

Every setting of every peer is tried on tuning trials. The two most accurate, and the two fastest
that come near them, then meet us on fresh trials: 200 of them, or as many as fit a time allowance.
"""

import re
import sys

import harness

import numpy as np
from matching_peers import settings
from scenarios import DATA, ROWS, UPRIGHT

import factorgm_matching as fm

TRIALS = 200
ALLOWANCE = float(sys.argv[1]) if len(sys.argv) > 1 else 8  # seconds a finalist and row


def measure(matcher, trials, allowance=np.inf):
    """Each trial's accuracy and seconds."""
    results = []
    for trial in trials:
        seconds, mapping = harness.timed(matcher, trial.template, trial.scene)
        results.append((trial.accuracy(mapping), seconds))
        if sum(seconds for _, seconds in results) > allowance:
            break
    return np.array(results)


def finalists(peers, trials):
    first = {name: measure(peer, trials[:4], 0.4).mean(axis=0) for name, peer in peers.items()}
    top = max(accuracy for accuracy, _ in first.values())
    near = [name for name, (accuracy, _) in first.items() if accuracy >= top - 0.25]
    second = {name: measure(peers[name], trials, 0.8) for name in near}
    # A setting that had time for only a trial or two must not win by luck.
    accuracy = {name: (r[:, 0].sum() + top - 0.25) / (len(r) + 1) for name, r in second.items()}
    ranked = sorted(near, key=accuracy.get, reverse=True)
    close = [name for name in near if accuracy[name] >= accuracy[ranked[0]] - 0.06]
    return dict.fromkeys(ranked[:2] + sorted(close, key=lambda name: second[name][:, 1].mean())[:2])


def main():
    harness.header(
        "row",
        "we reach",
        "best peer (trials; we on those)",
        "our time",
        "fastest peer within 0.02 of the best",
        "ratio",
    )
    ratios, accuracies = [], []
    for name, generator in ROWS.items():
        jitter = re.search(r"jitter (\d)", name)
        if not jitter and not DATA.exists():
            continue
        trials, tuning = (
            [generator(np.random.default_rng([seed, k]), k) for k in range(count)]
            for seed, count in ((2027, TRIALS), (1, 20))
        )

        def ours(template, scene, invariance="upright" if name in UPRIGHT else "auto"):
            return fm.match_points(template, scene, invariance=invariance).mapping

        peers = settings(name in UPRIGHT, jitter and int(jitter[1]))
        measure(ours, tuning)
        own_runs, theirs = [], {}
        for peer in finalists(peers, tuning):
            theirs[peer] = measure(peers[peer], trials, ALLOWANCE)
            own_runs.append(measure(ours, trials[len(own_runs) :: 4]))
        own = measure(ours, trials)
        own_time = np.vstack([own, *own_runs])[:, 1].mean()
        # Peers had different numbers of trials, so each is judged by its gap to us on its own.
        gap = {peer: r[:, 0].mean() - own[: len(r), 0].mean() for peer, r in theirs.items()}
        best = max(gap, key=gap.get)
        fastest = min(
            (p for p in gap if gap[p] >= gap[best] - 0.02), key=lambda p: theirs[p][:, 1].mean()
        )
        their_time, count = theirs[fastest][:, 1].mean(), len(theirs[best])
        ratios.append(their_time / own_time)
        accuracies.append((own[:count, 0].mean(), theirs[best][:, 0].mean()))
        harness.row(
            name,
            f"{own[:, 0].mean():.3f}",
            f"{accuracies[-1][1]:.3f} {best.split(',')[0]} ({count}; {accuracies[-1][0]:.3f})",
            harness.ms(own_time),
            f"{harness.ms(their_time)} {fastest}",
            harness.times(ratios[-1]),
        )
    print("\nMean accuracy: ours {:.3f}, best peers {:.3f}.".format(*np.mean(accuracies, axis=0)))
    print(f"Speed: {harness.times(harness.geometric_mean(ratios))} as a geometric mean.")


if __name__ == "__main__":
    main()
