"""Scene files."""

from __future__ import annotations

import base64
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import yaml

from ..core.errors import InputError, listing, naming
from ..core.types import Array
from ..perception.hue.colour import Colour
from ..perception.hue.scene import HueScene
from ..perception.images import fit, pack, unpack, working_size
from ..perception.interface import MAX_OBJECTS
from ..perception.pointed.scene import PointScene
from .files import write_whole
from .images import read_image
from .yaml_text import read_yaml


def read_scene(path: Path | str) -> HueScene | PointScene:
    """Reads a scene file, as `skill scene` writes it, for `learn_skill`. Raises InputError."""
    path = Path(path)
    with naming(path):
        document = read_yaml(path)
        document = _known(document, ["objects", "image" if "image" in document else "background"])
        objects = document.get("objects")
        if not isinstance(objects, dict) or not 0 < len(objects) <= MAX_OBJECTS:
            raise InputError(f"needs 'objects', with 1 to {MAX_OBJECTS} lines such as 'cube: {{hue: [30, 70]}}'")
        if "image" in document:
            return PointScene(_embedded(document["image"]), {name: _point(name, at) for name, at in objects.items()})
        colours = {name: _colour(name, entry) for name, entry in objects.items()}
    background = str(document.get("background", ""))
    return HueScene(colours, None if background in ("", "~", "null") else read_image(path.parent / background))


def _embedded(text: Any) -> Array:
    try:
        return unpack(base64.b64decode(text))
    except (TypeError, ValueError) as error:
        raise InputError("its image is damaged; write it again with `skill scene`") from error


def _point(name: str, entry: Any) -> tuple[float, float]:
    try:
        x, y = map(float, entry if isinstance(entry, list) else ())
    except (TypeError, ValueError) as error:
        raise InputError(f"'{name}': must be a pixel of the scene's image, such as [320, 240]") from error
    return x, y


def _colour(name: str, entry: Any) -> Colour:
    with naming(f"'{name}'"):
        colour = Colour(**_known(entry, [spec.name for spec in fields(Colour)]))
        if 0 < max(colour.hue) <= 1:
            raise InputError("its hue must be in degrees, 0 to 360")
    return colour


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
    _write(path, document)


def write_point_scene(path: Path, scene: PointScene) -> None:
    """With the image at the working size, so that the file stands alone."""
    size = working_size(scene.image)
    points = dict(zip(scene.objects, map(list, scene.points(size))))
    _write(path, {"objects": points, "image": pack(fit(scene.image, size), ".png")})


def _write(path: Path, document: dict[str, Any]) -> None:
    write_whole(path, yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True))
