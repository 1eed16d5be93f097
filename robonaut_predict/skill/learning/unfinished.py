"""Finds the demonstrations that were cut short or failed, by their look. Each would be one more valid ending."""

from __future__ import annotations

from collections.abc import Sequence

from ...perception.appearance.patches import ANYWHERE, Patches
from ..monitoring.appearance_model import Finding
from ..monitoring.evidence import Frame, lacking, peak
from ..runs import Run
from .key_patches import fit_goal

FAR_OFF = 2.3
"""A deviation. Good demonstrations of the public tasks, judged by three others, nearly always stay under it."""


def unfinished(runs: dict[Run, list[Frame]]) -> dict[Run, str]:
    """Each run that has frames between its start and end judges the others alone, or two that went wrong would excuse
    each other. A majority decides."""
    judges = [_Judge(frames) for frames in runs.values() if len(frames) > 2 and len(runs) > 2]
    votes = {run: [judge.objects(own[-1]) for judge in judges if judge.end is not own[-1]] for run, own in runs.items()}
    wrong = [run for run, against in votes.items() if sum(against) > len(against) / 2 and not run.confirmed]
    return dict.fromkeys(wrong if len(wrong) < len(runs) / 2 else [], "it ends as most others look before their end")


def lone_ending(held_out: dict[Run, Finding]) -> Run | None:
    """The one demonstration that is far from all others, while they agree. It is more often a slip than a second way
    to succeed, and a failure that passes costs most."""
    ranked = sorted(held_out, key=lambda run: -held_out[run].deviation)
    if len(ranked) < 3 or ranked[0].confirmed:
        return None
    return ranked[0] if held_out[ranked[0]].deviation > FAR_OFF and held_out[ranked[1]].deviation <= 1 else None


class _Judge:
    def __init__(self, frames: Sequence[Frame]) -> None:
        self.end, self._keys = frames[-1], fit_goal(frames[-1:]).keys
        earlier = [frame.patches[frame.changed] for frame in frames[1:-1] if self._lacks_goal(frame)]
        self._before = [Patches.joined([frames[0].patches, *earlier])]

    def objects(self, last: Frame) -> bool:
        """Whether a run's last frame lacks this goal, looks like what came before it, and shows little else. Another
        valid ending lacks the goal too, but it shows something new."""
        return (
            self._lacks_goal(last)
            and self._like_before(last) > 0.6 * self._like_before(last.first)
            and self._new(last) < 0.6 * self._new(self.end)
        )

    def _lacks_goal(self, frame: Frame) -> bool:
        return lacking(self._keys, frame)[ANYWHERE].value > 0.8

    def _like_before(self, frame: Frame) -> float:
        return peak((frame.to([self.end.patches]) - frame.to(self._before))[ANYWHERE] * ~frame.arm)

    def _new(self, frame: Frame) -> float:
        return peak(frame.to(self._before)[ANYWHERE] * (frame.changed & ~frame.arm))
