"""Printing: results on stdout, everything else on stderr."""

from __future__ import annotations

import json
import math
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


def note(text: str) -> None:
    print(text, file=sys.stderr)


def report_dropped(path: Path, dropped: Counter[str]) -> None:
    for reason, count in (+dropped).items():
        note(f"{path}: dropped {count} {reason}")


def print_json(**values: Any) -> None:
    """JSON has no NaN, so it becomes null."""
    print(
        json.dumps(
            {
                key: None if isinstance(value, float) and not math.isfinite(value) else value
                for key, value in values.items()
            }
        )
    )


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*rows[0], box=box.SIMPLE_HEAD)
    for row in rows[1:]:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def progress(items: Iterable[Any], total: int, what: str) -> Iterable[Any]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, what, total, console=Console(stderr=True), transient=True)
