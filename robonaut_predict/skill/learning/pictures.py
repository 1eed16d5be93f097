"""The demonstrations' images, as both judges learn from them."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.errors import InputError, counted, naming
from ...core.types import Array
from ...perception.images import evenly, fit
from ..runs import MAX_LEARNED, Run


def pictures_of(run: Run, count: int = MAX_LEARNED, size: tuple[int, int] | None = None) -> list[Array]:
    """Up to `count` of a run's images, from its first to its last."""
    taken = run.taken()
    with naming(run.source):
        if len(taken) < 2:
            raise InputError(f"has {counted(len(taken), 'keyframe')} with an image; a run needs its start and its end")
        return [fit(image, size) if size else image for image in evenly(taken, count)]


def in_fixed_order(runs: Sequence[Run]) -> list[Run]:
    """Neither a model nor its pictures may depend on the order in which the runs were given."""
    return sorted(runs, key=lambda run: [int(image.sum()) for image in pictures_of(run, 2)])
