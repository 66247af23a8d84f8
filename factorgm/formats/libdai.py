"""libDAI's .fg files. A table lists only its entries above zero; its first variable is fastest."""

import math

import numpy as np

from factorgm.formats.dispatch import Format
from factorgm.formats.number_stream import NumberStream
from factorgm.formats.numbered import numbered_states, shaped_factor
from factorgm.model.errors import FactorGMError
from factorgm.model.factor_graph import FactorGraph
from factorgm.model.limits import check_declared


def parse(text: str) -> FactorGraph:
    stream, sparse, entries = NumberStream(text), [], 0
    sizes: dict[str, int] = {}
    for _ in range(*stream.integers(1, "the number of factors")):
        with stream.at(stream.position):
            (length,) = stream.integers(1, "the length of a scope")
            scope = list(map(str, stream.integers(length, "a variable's label")))
            for name, size in zip(
                scope, stream.integers(length, "a number of states"), strict=True
            ):
                if sizes.setdefault(name, size) != size or not size:
                    raise FactorGMError(
                        f"variable {name!r} has {sizes[name]} states, but here {size}"
                    )
            size = math.prod(map(sizes.__getitem__, scope))
            check_declared(entries := entries + size)
            (listed,) = stream.integers(1, "the number of entries")
            index, values = stream.take(2 * listed, "a table").reshape(-1, 2).T
            if not ((index >= 0) & (index < size) & (index == index.round())).all():
                raise FactorGMError(
                    f"an index in the table over {scope} is not a whole number below {size}"
                )
            sparse.append((stream.position - 1, scope, size, index, values))
    stream.finish()
    states, factors = numbered_states({name: sizes[name] for name in sorted(sizes, key=int)}), []
    for position, scope, size, index, values in sparse:
        table = np.zeros(size)
        table[index.astype(np.int64)] = values
        with stream.at(position):
            factors.append(shaped_factor(scope[::-1], sizes, table))
    return FactorGraph(states, factors)


def render(model: FactorGraph) -> str:
    labels = list(map(str, model.names))
    if not all(each.isascii() and each.isdigit() and len(each) < 10 for each in labels) or (
        list(map(int, labels)) != sorted(set(map(int, labels)))
    ):
        labels = list(map(str, range(len(labels))))
    factors = model.table_factors()
    lines = [str(len(factors))]
    for factor in factors:
        table = factor.weights().ravel()
        listed = np.flatnonzero(table)
        lines += [
            "",
            str(len(factor.variables)),
            " ".join(labels[model.number(v)] for v in factor.variables[::-1]),
        ]
        lines += [" ".join(map(str, factor.shape[::-1])), str(len(listed))]
        lines += [
            f"{k} {value!r}"
            for k, value in zip(listed.tolist(), table[listed].tolist(), strict=True)
        ]
    return "\n".join(lines) + "\n"


FORMAT = Format("libDAI", parse, render)
