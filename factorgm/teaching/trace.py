"""The record of one run of the engine. Variables, states and cliques go by their numbers."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, computed_field

from factorgm.teaching.limits import MOST_JSON_ENTRIES

Kind = Literal["max", "sum"]
Pair = tuple[int, int]


def _from_json(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return values.ravel()
    return np.array([-np.inf if value is None else value for value in values], float)


def _to_json(logs: np.ndarray) -> list[float | None]:
    return [None if log == -np.inf else log for log in logs[:MOST_JSON_ENTRIES].tolist()]


Logs = Annotated[
    np.ndarray,
    PlainValidator(_from_json, json_schema_input_type=list[float | None]),
    PlainSerializer(_to_json),
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Table(Record):
    variables: list[int]
    shape: list[int]
    logs: Logs
    """Natural logs, with the last variable changing fastest. In JSON, null is a weight of zero."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cut_in_json(self) -> bool:
        return math.prod(self.shape) > MOST_JSON_ENTRIES


class Variable(Record):
    name: str
    states: list[str]


class Graph(Record):
    variables: list[Variable]
    edges: list[Pair]
    """Between variables that share a factor. For a Bayesian network this is the moral graph."""
    arcs: list[Pair] | None
    """From parent to child, for a Bayesian network."""
    marriages: list[Pair]
    """The edges that moralisation adds."""


class Candidate(Record):
    variable: int
    neighbours: int
    fill: int
    weighted_fill: int
    entries: int


class Elimination(Record):
    variable: int
    neighbours: list[int]
    fill: list[Pair]
    candidates: list[Candidate]
    clique: int | None
    """The maximal clique that this step forms; None if what it forms lies inside an earlier one."""


class Link(Record):
    """An edge of the clique graph. Its weight is the length of its separator."""

    ends: Pair
    separator: list[int]
    in_tree: bool


class Tree(Record):
    cliques: list[list[int]]
    links: list[Link]
    root: int

    @property
    def edges(self) -> list[Link]:
        return [link for link in self.links if link.in_tree]


class Placement(Record):
    name: str
    variables: list[int]
    clique: int


class Product(Record):
    """A clique's first table, and the factors that it is the product of, in placement order."""

    factors: list[Table]
    table: Table


class Observation(Record):
    variable: int
    state: int | None
    """None if the evidence is a likelihood."""
    clique: int
    likelihood: Table
    before: Table
    after: Table


class Message(Record):
    phase: Literal["collect", "distribute"]
    sender: int
    receiver: int
    source: Table
    old: Table
    new: Table
    ratio: Table
    before: Table
    after: Table


class Run(Record):
    messages: list[Message]
    calibrated: list[Table]
    log_total: float


class Choice(Record):
    """One step of backtracking: a clique's table at the states fixed so far, and its best entry."""

    clique: int
    options: Table
    chosen: dict[int, int]


class Trellis(Record):
    """Viterbi along a chain. Each list has one item a position; the first has no predecessor."""

    variables: list[int]
    unary: list[Table]
    transition: list[Table | None]
    delta: list[Table]
    back_pointers: list[list[int] | None]
    path: list[int]


class Numbers(Record):
    products: list[Product]
    evidence: list[Observation]
    runs: dict[Kind, Run]
    backtracking: list[Choice]
    best: list[int]
    """A state for each variable: the assignment that backtracking finds."""
    posteriors: list[Table]
    likeliest: list[int]
    """Each variable's own most probable state."""
    likeliest_log_score: float | None
    """Of those states taken together; None if their weight is zero."""
    trellis: Trellis | None


class Trace(Record):
    graph: Graph
    has_constraints: bool
    is_normalised: bool
    """Whether the model is a Bayesian network whose tables are probabilities."""
    eliminations: list[Elimination]
    tree: Tree
    table_size: int
    best_order: list[int]
    """The cheaper of this order and the one that the engine's own search finds."""
    best_table_size: int
    placements: list[Placement]
    numbers: Numbers | None
    """None if the tables are too large to work out."""

    @property
    def fill(self) -> list[Pair]:
        """The edges that all the eliminations add."""
        return [pair for step in self.eliminations for pair in step.fill]
