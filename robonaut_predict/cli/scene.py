"""`skill scene`."""

from __future__ import annotations

import os
import re
from argparse import Namespace

from ..core.errors import InputError, naming
from ..core.types import Array
from ..io.files import check_free, write_whole
from ..io.images import read_image
from ..io.scenes import write_point_scene, write_scene
from ..perception.appearance import weights
from ..perception.hue.picking import pick_colour
from ..perception.images import fit, pack, working_size
from ..perception.interface import MAX_OBJECTS
from ..perception.pointed.scene import PointScene
from ..report.objects import point_preview, scene_preview


def scene(arguments: Namespace) -> None:
    image, points = read_image(arguments.image), {}
    check_free(arguments.output, arguments.force or not arguments.names)
    if len(arguments.names) > MAX_OBJECTS:
        raise InputError(f"a scene takes at most {MAX_OBJECTS} objects")
    check_free(preview := arguments.output.with_suffix(".preview.png"), force=True)
    for text in arguments.names:
        if not (match := re.fullmatch(r"(.+)=\s*(\d+\.?\d*)\s*,\s*(\d+\.?\d*)", text)) or match[1] in points:
            raise InputError(f"'{text}' is not NAME=X,Y with a name of its own, such as cube=320,240")
        points[match[1]] = float(match[2]), float(match[3])
    if not points:
        picture = scene_preview(image, {})
        message = f"read a pixel on each object from {preview}, then run this again with NAME=X,Y for each"
    elif arguments.hue or arguments.background:
        picture = _by_hue(arguments, image, points)
        message = f"wrote {arguments.output}; in {preview}, thick outlines are the objects, and thin ones are clutter"
    else:
        with naming(arguments.image):
            pointed = PointScene(image, points)
        weights.download()
        picture = point_preview(pointed)
        write_point_scene(arguments.output, pointed)
        message = f"wrote {arguments.output}; if an outline in {preview} is wrong, point at another part of the object"
    write_whole(preview, pack(picture, ".png"))
    print(message)


def _by_hue(arguments: Namespace, image: Array, points: dict[str, tuple[float, float]]) -> Array:
    """Writes the scene, and gives its preview."""
    colours, background = {}, ""
    for name, point in points.items():
        with naming(f"{arguments.image}: {name}"):
            colours[name] = pick_colour(image, *point)
    if arguments.background:
        with naming(arguments.background):
            fit(read_image(arguments.background), working_size(image))
        background = os.path.relpath(arguments.background, arguments.output.parent)
    write_scene(arguments.output, colours, background)
    return scene_preview(image, colours)
