"""All the steps of a lesson, in order."""

from factorgm.teaching.narration.answers import backtracking_steps, comparison_step, posterior_step
from factorgm.teaching.narration.narrator import Narrator
from factorgm.teaching.narration.propagation import loading_steps, propagation_steps
from factorgm.teaching.narration.structure import structure_steps, too_large_step
from factorgm.teaching.narration.trellis import trellis_steps
from factorgm.teaching.steps import Step
from factorgm.teaching.trace import Kind


def opening(say: Narrator) -> list[Step]:
    """The steps that are the same for max and for sum."""
    tables = loading_steps(say) if say.trace.numbers else [too_large_step(say)]
    return [*structure_steps(say), *tables]


def ending(say: Narrator, kind: Kind) -> list[Step]:
    if say.trace.numbers is None:
        return []
    steps = list(propagation_steps(say, kind))
    if kind == "sum":
        return [*steps, posterior_step(say), comparison_step(say)]
    steps += [*backtracking_steps(say), comparison_step(say)]
    if trellis := say.numbers.trellis:
        steps += trellis_steps(say, trellis)
    return steps
