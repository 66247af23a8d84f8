"""What a validation found."""

from dataclasses import dataclass, field
from typing import NamedTuple

from factorgm.model.evidence import Evidence
from factorgm.model.factor_graph import FactorGraph

TOLERANCE = 1e-8


class Instance(NamedTuple):
    model: FactorGraph
    evidence: Evidence


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None
    """None if it could not run."""
    detail: str

    def __str__(self) -> str:
        verdict = {True: "ok", False: "FAILED", None: "not run"}[self.passed]
        return f"{verdict:8} {self.name}: {self.detail}"


@dataclass(frozen=True, repr=False)
class ValidationReport:
    """Print it to read it. It is true if it is ``ok``."""

    checks: tuple[Check, ...]
    facts: dict[str, str] = field(default_factory=dict)
    """What is neither right nor wrong, such as the width."""
    smallest: Instance | None = None
    """The smallest model found, with its evidence, on which inference fails a check."""

    @property
    def ok(self) -> bool:
        """At least one check ran, and none failed."""
        return {check.passed for check in self.checks} - {None} == {True}

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        facts = (f"{'':8} {name}: {fact}" for name, fact in self.facts.items())
        return "\n".join([*facts, *map(str, self.checks)])


def verdict(name: str, fault: str | None, otherwise: str) -> Check:
    """A check that fails if there is a fault to tell of."""
    return Check(name, fault is None, fault or otherwise)
