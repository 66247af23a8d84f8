"""Decode a linear error-correcting code exactly. The code is a model, and the word is evidence."""

from collections.abc import Hashable

import click
import numpy as np

import factorgm as fg


def parse(text: str) -> fg.FactorGraph:
    """A parity-check matrix, one row of 0s and 1s a line. Codewords have weight 1, others 0."""
    rows = ["".join(line.partition("#")[0].split()) for line in text.splitlines()]
    length = max(map(len, rows), default=0)
    if not length:
        raise fg.FactorGMError("there is no row of bits")
    variables: dict[Hashable, int] = {f"bit{k}": 2 for k in range(length)}
    factors = []
    for line, row in enumerate(rows, 1):
        if row and (len(row) != length or set(row) - set("01")):
            raise fg.FactorGMError(f"line {line}: expected {length} bits")
        scope = [f"bit{k}" for k, mark in enumerate(row) if mark == "1"]
        while len(scope) > 3:  # a running sum keeps every table at eight entries
            partial = f"sum{line}.{len(scope)}"
            variables[partial] = 2
            factors.append(_even([*scope[:2], partial]))
            scope = [partial, *scope[2:]]
        factors += [_even(scope)] if scope else []
    return fg.FactorGraph(variables, factors)


def _even(bits: list[str]) -> fg.Factor:
    return fg.Factor(bits, np.indices([2] * len(bits)).sum(axis=0) % 2 == 0)


FORMAT = fg.Format("A parity-check matrix", parse)


@click.command()
@click.argument("path", metavar="CODE")
@click.argument("word")
@click.option("--flip", default=0.05, type=click.FloatRange(0, 0.5), help="The chance of an error.")
def decode(path: str, word: str, flip: float) -> None:
    """Find the likeliest codeword for a WORD of 0, 1 and ? (a lost bit)."""
    code = fg.read(path, "parity")
    bits = [name for name in code.variables if str(name).startswith("bit")]
    likelihoods = {"0": [1 - flip, flip], "1": [flip, 1 - flip], "?": [1.0, 1.0]}
    if len(word) != len(bits) or set(word) - likelihoods.keys():
        raise fg.FactorGMError(f"the word must have {len(bits)} of 0, 1 and ?")
    heard = {bit: likelihoods[mark] for bit, mark in zip(bits, word, strict=True)}
    best = fg.most_probable(code, heard)
    try:
        chance = f"probability {np.exp(best.log_score - fg.marginals(code, heard).log_z):.3f}"
    except fg.TooLargeError:
        chance = "the likeliest" if best.proved_optimal else "not proved to be the likeliest"
    click.echo(f"{''.join(str(best.assignment[bit]) for bit in bits)} ({chance})")
