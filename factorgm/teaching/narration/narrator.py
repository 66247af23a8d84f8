"""What every part of the narration needs: the trace, and names for the things in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from factorgm.teaching.drawing import parts
from factorgm.teaching.trace import Numbers, Pair, Trace
from factorgm.teaching.wording import clique_name, in_words
from factorgm.teaching.worksheet import Worksheet


@dataclass
class Narrator:
    trace: Trace
    most_rows: int

    @property
    def numbers(self) -> Numbers:
        assert self.trace.numbers is not None
        return self.trace.numbers

    def worksheet(self) -> Worksheet:
        return Worksheet(self.trace.graph.variables, self.most_rows)

    def name(self, variable: int) -> str:
        return self.trace.graph.variables[variable].name

    def state(self, variable: int, state: int) -> str:
        return self.trace.graph.variables[variable].states[state]

    def names(self, variables: Iterable[int]) -> str:
        return in_words(map(self.name, variables))

    def commas(self, variables: Iterable[int]) -> str:
        return ", ".join(map(self.name, variables))

    def pairs(self, edges: Iterable[Pair]) -> str:
        return in_words(f"{self.name(a)}–{self.name(b)}" for a, b in edges)

    def settings(self, states: Mapping[int, int]) -> str:
        return in_words(f"{self.name(v)} = {self.state(v, s)}" for v, s in states.items())

    def clique(self, number: int) -> str:
        return f"{clique_name(number)} = {{{self.commas(self.trace.tree.cliques[number])}}}"

    def spotlight(self, clique: int, look: str = "active") -> dict[str, str]:
        """Marks for a clique in the tree, and for its variables in the graph."""
        members = map(parts.variable, self.trace.tree.cliques[clique])
        return {parts.clique(clique): look} | dict.fromkeys(members, look)
