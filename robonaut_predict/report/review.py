"""The page of `skill check`: runs to look over, the least certain first."""

from __future__ import annotations

import math
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..core.types import Array
from ..perception.images import evenly, pack
from ..skill.monitor import Monitor
from ..skill.runs import Run
from ..skill.verdicts import Outcome, Verdict
from .overlay import comparison
from .page import Page

MAX_FRAMES = 8
MAX_PICTURED = 500
"""Only so many runs, the least certain, keep their pictures."""


class Reviewed(NamedTuple):
    source: str
    verdict: Verdict
    pictures: Sequence[tuple[bytes, str]] = ()
    """As JPEGs with captions: the deciding frame, a demonstration's, and then a row of all frames."""

    @property
    def certainty(self) -> float:
        """The factor, as a logarithm, by which its deviation is from the limit."""
        if self.verdict.verdict == Outcome.UNKNOWN or math.isnan(self.verdict.deviation):
            return -1.0
        return abs(math.log(max(self.verdict.deviation, 1e-3)))


class Review:
    """Collects the runs as they are judged, and keeps only small pictures."""

    def __init__(self, model: Path, correctable: bool) -> None:
        self._model, self._correctable = model, correctable
        self._runs: list[Reviewed] = []

    def add(self, run: Run, monitor: Monitor, verdict: Verdict) -> None:
        seen, taught, state = comparison(monitor, bool(verdict), final=True)
        pictures = [(_jpeg(seen, 400), "this run"), (_jpeg(taught, 400), f"a demonstration: {state}")]
        if images := run.taken():
            shown = evenly(images, MAX_FRAMES)
            size = 134, round(134 * images[0].shape[0] / images[0].shape[1])
            strip = [
                cv2.copyMakeBorder(
                    cv2.resize(image, size, interpolation=cv2.INTER_AREA),
                    0,
                    0,
                    0,
                    3,
                    cv2.BORDER_CONSTANT,
                    value=(255, 255, 255),
                )
                for image in shown
            ]
            pictures.append((pack(np.hstack(strip)), f"{len(shown)} of its {len(run.images)} keyframes"))
        self._insert(Reviewed(run.source, verdict, pictures))

    def add_unread(self, source: str, verdict: Verdict) -> None:
        self._insert(Reviewed(source, verdict))

    def page(self, summary: str) -> str:
        page = Page(f"Review: {self._model}")
        page.text(summary)
        page.text(
            "The least certain runs come first: a deviation above 1 is a failure. The frame marks the region that "
            "decided. If a verdict is wrong, run the command under it, which teaches the model that run."
            if self._correctable
            else "The least certain runs come first: a deviation above 1 is a failure. To correct a verdict, learn "
            "the skill again with that run, after --failure if it failed."
        )
        for run in self._runs:
            verdict = run.verdict
            deviation = "" if math.isnan(verdict.deviation) else f", deviation {verdict.deviation:.2f}"
            page.heading(run.source, f"{verdict.verdict}{deviation}", str(verdict.verdict))
            page.text(verdict.reason)
            for picture, caption in run.pictures[:2]:
                page.picture(picture, caption)
            for picture, caption in run.pictures[2:]:
                page.wide_picture(picture, "jpeg", caption)
            if self._correctable and verdict.verdict != Outcome.UNKNOWN:
                truth, option = ("failed", "--failure") if verdict else ("worked", "--success")
                words = ["robonaut-predict", "skill", "correct", str(self._model.absolute()), option]
                page.command(f"If it {truth}:", shlex.join([*words, str(Path(run.source).absolute())]))
        return str(page)

    def _insert(self, run: Reviewed) -> None:
        self._runs.append(run)
        self._runs.sort(key=lambda own: own.certainty)
        if len(self._runs) > MAX_PICTURED:
            self._runs[MAX_PICTURED] = self._runs[MAX_PICTURED]._replace(pictures=())
            self._runs[-1] = self._runs[-1]._replace(pictures=())


def _jpeg(image: Array, width: int) -> bytes:
    size = width, round(width * image.shape[0] / image.shape[1])
    return cv2.imencode(".jpg", cv2.resize(image, size, interpolation=cv2.INTER_AREA), [cv2.IMWRITE_JPEG_QUALITY, 80])[
        1
    ].tobytes()
