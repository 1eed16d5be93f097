"""Scene files."""

from __future__ import annotations

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import yaml

from ..core.errors import InputError, listing
from ..perception.hue.colour import Colour
from ..perception.hue.scene import MAX_OBJECTS, HueScene
from .documents import read_yaml
from .files import naming, write_whole
from .images import read_image


def read_scene(path: Path | str) -> HueScene:
    """Reads a scene file, as `skill scene` writes it, for `learn_skill`. Raises InputError."""
    path = Path(path)
    with naming(path):
        document = _known(read_yaml(path), ["objects", "background"])
        objects = document.get("objects")
        if not isinstance(objects, dict) or not 0 < len(objects) <= MAX_OBJECTS:
            raise InputError(f"needs 'objects', with 1 to {MAX_OBJECTS} lines such as 'cube: {{hue: [30, 70]}}'")
        colours = {}
        for name, entry in objects.items():
            with naming(f"'{name}'"):
                colours[name] = Colour(**_known(entry, [spec.name for spec in fields(Colour)]))
                if 0 < max(colours[name].hue) <= 1:
                    raise InputError("its hue must be in degrees, 0 to 360")
    background = str(document.get("background", ""))
    return HueScene(colours, None if background in ("", "~", "null") else read_image(path.parent / background))


def _known(entry: Any, keys: list[str]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"must hold {listing(keys)}")
    entry = {key.lower().replace("-", "_"): value for key, value in entry.items()}
    if unknown := set(entry) - set(keys):
        raise InputError(f"'{min(unknown)}' is not one of {listing(keys)}")
    return entry


def write_scene(path: Path, colours: dict[str, Colour], background: str = "") -> None:
    objects = {
        name: {key: value for key, value in asdict(colour).items() if value != ()} for name, colour in colours.items()
    }
    document = {"background": background, "objects": objects} if background else {"objects": objects}
    write_whole(path, yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True))
