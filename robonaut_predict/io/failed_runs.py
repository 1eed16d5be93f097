"""The monitor's folder of runs that were no success, of which only the newest are kept."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..core.errors import naming
from .files import write_whole

MARK = ".saved_by_monitor"
"""Holds the folder's name. A folder without it, or one that was renamed or copied, is never deleted."""


def keep_newest(saved: Path, runs: int, megabytes: float) -> None:
    """Marks the run that was just saved, and deletes the oldest marked ones beside it that are over either bound."""
    write_whole(saved / MARK, saved.name)
    with naming(saved.parent):
        marks = [mark for mark in saved.parent.glob(f"*/{MARK}") if mark.read_bytes() == mark.parent.name.encode()]
        marks.sort(key=lambda mark: (mark.parent == saved, mark.stat().st_mtime_ns, mark.parent.name), reverse=True)
        size = 0
        for count, mark in enumerate(marks, 1):
            size += sum(file.stat().st_size for file in mark.parent.iterdir())
            if count > 1 and (count > runs or size > megabytes * 1e6):
                shutil.rmtree(mark.parent)
