"""Tells the teacher what to expect of a monitor, and which further example would help most."""

from __future__ import annotations

from ...core.errors import counted
from .appearance import Learned
from .objects import RECOMMENDED_RUNS

NEAR = 0.7
"""A held-out success with a larger deviation is near the limit of 1."""
PLAIN = 3.0
"""The task is plain to see if doing nothing has at least this deviation."""


def expectations(learned: Learned) -> list[str]:
    notes = []
    if not learned.model.view.watched:
        notes.append("The view has too few steady corners to notice a moved camera. Stick some markers on the table.")
    if learned.unseen_end:
        notes.append(
            "What the skill moves seems hidden at the end, and the demonstrations differ in how it got there, so "
            "losing it on the way may pass. Take a keyframe just before it goes out of sight, or point at it."
        )
    return [*notes, _held_out(learned), f"What would help most: {_next_example(learned)}."]


def _held_out(learned: Learned) -> str:
    successes, failures = ([own.deviation for own in part.values()] for part in (learned.successes, learned.failures))
    if not successes:
        return "What to expect: that cannot be told from one demonstration. Runs that differ from it will fail."
    text = (
        f"What to expect, with a limit of 1: judged by the others, {sum(d <= 1 for d in successes)} of "
        f"{len(successes)} demonstrations pass (deviations up to {max(successes):.1f})"
    )
    if not learned.model.returns:
        text += f", and doing nothing scores {min(learned.idle):.1f} or more"
    if failures:
        caught = sum(deviation > 1 for deviation in failures)
        text += f". Before they were taught, it caught {caught} of {counted(len(failures), 'failure')}"
    if len(successes) < RECOMMENDED_RUNS:
        return text + ". That is too few to tell."
    if max(successes) > 1:
        return text + ". They differ much, so some good runs will be rejected, and some bad ones may pass."
    if min(learned.idle) < PLAIN and not learned.model.returns:
        return text + ". The change is hard to see, so some failures may pass."
    return text + ". Runs like these should be judged rightly, but near misses may pass."


def _next_example(learned: Learned) -> str:
    if (count := max(len(learned.successes), 1)) < RECOMMENDED_RUNS:
        return f"more demonstrations, from different layouts; {RECOMMENDED_RUNS} are needed, not {count}"
    odd, finding = max(learned.successes.items(), key=lambda item: item[1].deviation)
    if finding.deviation > NEAR:
        return (
            f"a look at {odd.source}, which is the least like the others. If it went wrong, give it with --failure, "
            "because what ends like it now passes. If it worked, add another success like it"
        )
    if min(learned.idle) < PLAIN and not learned.model.returns:
        return "a run in which the object stays where it was, given with --failure; or a closer view"
    if not learned.failures:
        return "a near miss, given with --failure"
    return "the runs that `skill check --report` lists first, since it is least sure of them"
