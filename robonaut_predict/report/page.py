"""A self-contained HTML page. Everything that goes in as text stays text."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#777777", "#56b4e9", "#d55e00", "#000000", "#b8a900")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:1100px;margin:2em auto;padding:0 1em;
color:#222;background:#fff}
table{border-collapse:collapse;margin:1em 0}th,td{padding:.25em .8em;text-align:left;border-bottom:1px solid #ddd}
img{max-width:100%}figure{display:inline-block;vertical-align:top;margin:.3em;width:350px}figcaption{font-size:13px}
.warning{background:#fff3cd;padding:.6em 1em;border-left:4px solid #e69f00}
h1,h2,code{overflow-wrap:anywhere}code{user-select:all;background:#f1f1f1;padding:.2em .4em;font-size:13px}
.badge{font-size:14px;padding:.2em .6em;border-radius:4px;color:#fff;background:#666;white-space:nowrap;
vertical-align:middle}.success{background:#0072b2}.failure{background:#c25400}hr{border:0;border-top:1px solid #ddd}"""


class Page:
    def __init__(self, title: str) -> None:
        self._parts = [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
            f"<style>{_STYLE}</style><h1>{escape(title)}</h1>"
        ]

    def __str__(self) -> str:
        return (
            "\n".join([*self._parts, "</html>\n"]).encode(errors="replace").decode()
        )  # a file's name may not be UTF-8

    def heading(self, text: str, badge: str = "", kind: str = "") -> None:
        mark = f' <span class="badge {escape(kind)}">{escape(badge)}</span>' if badge else ""
        self._parts.append(f"<h2>{escape(text)}{mark}</h2>")

    def command(self, purpose: str, command: str) -> None:
        """One click selects the whole command."""
        self._parts.append(f"<p>{escape(purpose)} <code>{escape(command)}</code></p><hr>")

    def text(self, text: str, warning: bool = False) -> None:
        self._parts.append(f"<p{' class=warning' * warning}>{escape(text)}</p>")

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """The first row is the header."""
        lines = []
        for i, (*cells, last) in enumerate(rows):  # a short row's last cell fills it
            tag = "td" if i else "th"
            lines.append(
                "".join(f"<{tag}>{escape(cell)}" for cell in cells)
                + f"<{tag} colspan={len(rows[0]) - len(cells)}>{escape(last)}"
            )
        self._parts.append("<table><tr>" + "\n<tr>".join(lines) + "</table>")

    def plot(self, figure: Figure, description: str) -> None:
        figure.savefig(png := io.BytesIO(), format="png", dpi=100)
        self.wide_picture(png.getvalue(), "png", description)

    def wide_picture(self, data: bytes, kind: str, description: str) -> None:
        self._parts.append(f"<p>{_image(data, kind, description)}</p>")

    def picture(self, jpeg: bytes, caption: str) -> None:
        self._parts.append(
            f"<figure>{_image(jpeg, 'jpeg', caption)}<figcaption>{escape(caption)}</figcaption></figure>"
        )


def figure(width: float = 11, height: float = 4) -> Figure:
    from matplotlib.figure import Figure

    return Figure((width, height), constrained_layout=True)


def plain(text: str) -> str:
    """For a user's text in a plot, where dollar signs would start a formula."""
    return text.replace("$", r"\$")


def _image(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{base64.b64encode(data).decode()}">'
