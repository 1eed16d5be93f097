"""Targets files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ..core import geometry
from ..core.errors import InputError, naming, warn
from ..core.targets import MAX_TARGETS, Target, TargetKind
from ..core.types import Array
from ..intent.data.trials import NO_REACH
from .column_names import METRES
from .columns import find_layout
from .header import POSITION, QUATERNION
from .quantities import Quantities
from .tables import to_csv

_COLUMNS = ("label", *POSITION, *QUATERNION, "frame", "skill", "kind")
_TEXTS = {"label": ("label", "name", "target", "object", "id"), **{name: (name,) for name in _COLUMNS[-3:]}}
_SUMMARIES = ("total", "totals", "grand total", "sum", "summe", "gesamt", "somme", "mean", "average")


def read_targets(path: Path | str, may_be_empty: bool = False) -> list[Target]:
    """Reads a CSV file with the columns label, x, y, z. Raises InputError."""
    path = Path(path)
    targets: dict[str, Target] = {}
    with naming(path):
        table, units, _ = find_layout(path, labelled=_TEXTS)
        rows = list(islice(table.records(), MAX_TARGETS + 2))
        values = {
            role: np.array([table.number(row[role], n, role, None if role in POSITION else np.nan) for n, row in rows])
            for role in table.columns
            if role not in _TEXTS
        }
        poses = Quantities(values, units).poses()
        for at in [at for at in range(1, len(rows)) if _sums_up(rows[at][1]["label"], poses[: at + 1, :3])][::-1]:
            warn(f"{path}: left out line {rows.pop(at)[0]}, which sums up those above it")
            poses = np.delete(poses, at, 0)
        if len(rows) > MAX_TARGETS:
            raise InputError(f"has more than the limit of {MAX_TARGETS} targets")
        for (line, row), pose in zip(rows, poses):
            label = row["label"]
            if label.lower() in ("", NO_REACH) or label in targets:
                raise InputError(f"line {line}: the label '{label}' is empty, used twice, or reserved for no reach")
            if (kind := row.get("kind", "").lower() or TargetKind.PICK) not in {*TargetKind}:
                raise InputError(f"line {line}: the kind is '{row['kind']}', not pick or place")
            frame = row.get("frame", "").lstrip("/")
            targets[label] = Target(label, _checked(pose, line), frame, row.get("skill", ""), TargetKind(kind))
        if not (targets or may_be_empty):
            raise InputError("lists no target")
    return list(targets.values())


def _sums_up(label: str, places: Array) -> bool:
    """Whether the last row is a spreadsheet's total or mean."""
    summaries = places[:-1].sum(0), places[:-1].mean(0)
    return label.lower().strip(":") in _SUMMARIES and any(np.allclose(places[-1], s, atol=0.01) for s in summaries)


def _checked(pose: Array, line: int) -> Array:
    if not np.isfinite(pose[:3]).all():
        raise InputError(f"line {line}: the position is not finite")
    if not (np.isnan(pose[3:]).all() or abs(geometry.norm(pose[3:]) - 1) < 0.1):
        raise InputError(f"line {line}: the quaternion's length is {geometry.norm(np.nan_to_num(pose[3:])):g}, not 1")
    return np.append(pose[:3], geometry.unit(pose[3:]))


def targets_csv(targets: Sequence[Target]) -> str:
    return to_csv(_COLUMNS, map(_row, targets))


def with_targets(path: Path, targets: Sequence[Target]) -> str:
    """The file's text with these added, in its own manner."""
    if not path.exists():
        return targets_csv(targets)
    with naming(path):
        table, units, _ = find_layout(path, labelled=_TEXTS)
        if any(METRES.get(unit, 1) != 1 for unit in units.values()):
            raise InputError("is not in metres, so nothing can be added to it; choose another name")
        if not {*table.columns} <= {*_COLUMNS}:  # a quaternion beside its own form of rotation would replace that
            targets = [replace(target, pose=np.append(target.pose[:3], [np.nan] * 4)) for target in targets]
        return table.extended([dict(zip(_COLUMNS, _row(target))) for target in targets])


def _row(target: Target) -> list[object]:
    pose = ("" if np.isnan(value) else round(float(value), 6) for value in target.pose)
    return [target.label, *pose, target.frame, target.skill, str(target.kind)]
