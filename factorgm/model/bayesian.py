"""A Bayesian network has one table a variable: its parents' axes, then its own."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from factorgm.model.errors import FactorGMError, listing
from factorgm.model.factor import Scope


def parents_of(variables: Iterable[Hashable], scopes: Sequence[Scope]) -> dict[Hashable, Scope]:
    """Each variable's parents. Raises if the scopes are not those of a Bayesian network."""
    if not all(scopes):
        raise FactorGMError("a table has no variable")
    tables = Counter(scope[-1] for scope in scopes)
    for variable in variables:
        if tables[variable] != 1:
            raise FactorGMError(f"variable {variable!r} has {tables[variable]} tables, not one")
    parents = {scope[-1]: scope[:-1] for scope in scopes}
    place = {variable: number for number, variable in enumerate(parents)}
    if all(place[parent] < place[child] for child, own in parents.items() for parent in own):
        return parents
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        raise FactorGMError(
            f"the parents form a directed cycle: {listing(error.args[1])}"
        ) from None
    return parents
