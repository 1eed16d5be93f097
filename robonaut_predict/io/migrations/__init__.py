"""From released formats to the present ones. Values are still text here.

The constants written here are those that the release decided by. They stay as they are when the defaults are retuned.
"""

from __future__ import annotations

from typing import Any


def as_text(**values: Any) -> dict[str, Any]:
    return {name: list(map(str, value)) if isinstance(value, list) else str(value) for name, value in values.items()}
