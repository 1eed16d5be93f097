"""Printing: results on stdout, everything else on stderr."""

from __future__ import annotations

import json
import math
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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


def progress(items: Iterable[Any], total: int, what: str) -> Iterator[Any]:
    """A bar on a terminal. In a log, a line every ten seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(
            console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            yield from bar.track(items, total, description=what)
        return
    said = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() > said + 10:
            note(f"{what}: {done} of {total}")
            said = time.monotonic()
        yield item
