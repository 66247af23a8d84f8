"""The time to the published optimum on .dd files, against pylibmgm; and QAPLIB in 10 seconds.

Both sides get the least effort that reaches the optimum, found by doubling. Reading is not timed.
"""

import gzip
import itertools
import tempfile
from pathlib import Path

import harness

import pylibmgm
from matching_peers import solve_with_pylibmgm
from scenarios import DATA, table

import factorgm as fg


def time_to(optimum, solvers):
    """The seconds of the first solver that reaches the optimum, which is given to two decimals."""
    for solver in solvers:
        seconds, cost = harness.timed(solver)
        if cost <= optimum + 0.0051:
            return harness.race([solver], 3)[0]
        if seconds > 2:
            break
    return float("inf")


def dd_file(instance, optimum):
    path = DATA / "matching" / "dd" / f"{instance}.dd.gz"
    model = fg.read(path)
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, "problem.dd")).write_bytes(gzip.decompress(path.read_bytes()))
        theirs = pylibmgm.io.parse_dd_file_gm(plain)
    efforts = (2e4 * 2**k for k in itertools.count())
    ours = time_to(
        optimum, (lambda e=e: -fg.most_probable(model, effort=e).log_score for e in efforts)
    )
    peer = min(
        time_to(
            optimum,
            (
                lambda b=2**k, s=size: solve_with_pylibmgm(theirs, b, *s).evaluate()
                for k in range(8)
            ),
        )
        for size in [(1, 1), (10, 1), (10, 10)]
    )
    return ours, peer


def main():
    fg.most_probable(fg.read(DATA / "matching" / "qaplib" / "nug12.dat"), effort=1e6)  # compile
    harness.header("instance", "factorgm", "pylibmgm", "ratio")
    ratios = []
    for row in table("dd/optima.csv"):
        ours, peer = dd_file(row["instance"], float(row["objective"]))
        if peer < float("inf"):
            ratios.append(peer / ours)
            harness.row(
                row["instance"], harness.ms(ours), harness.ms(peer), harness.times(ratios[-1])
            )
        else:
            harness.row(row["instance"], harness.ms(ours), "not reached", "")
    print(
        f"\nGeometric mean, where both reach it: {harness.times(harness.geometric_mean(ratios))}."
    )

    harness.header("QAPLIB instance", "optimum", "our cost in 10 s", "proved")
    for row in table("qaplib/solutions.csv"):
        best = fg.most_probable(
            fg.read(DATA / "matching" / "qaplib" / f"{row['instance']}.dat"), time_limit=10
        )
        harness.row(
            row["instance"],
            row["objective"],
            f"{-best.log_score:.0f}",
            "yes" if best.proved_optimal else "no",
        )


if __name__ == "__main__":
    main()
