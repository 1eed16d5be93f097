"""`skill scene`."""

from __future__ import annotations

import os
import re
from argparse import Namespace

from ..core.errors import InputError
from ..io.files import check_free, naming, write_whole
from ..io.images import read_image
from ..io.scenes import write_scene
from ..perception.hue.scene import MAX_OBJECTS
from ..perception.images import fit, pack, working_size


def scene(arguments: Namespace) -> None:
    from ..perception.hue.picking import pick_colour
    from ..report.objects import scene_preview

    image, colours = read_image(arguments.image), {}
    check_free(arguments.output, arguments.force or not arguments.objects)
    if len(arguments.objects) > MAX_OBJECTS:
        raise InputError(f"a scene takes at most {MAX_OBJECTS} objects")
    check_free(preview := arguments.output.with_suffix(".preview.png"), force=True)
    for text in arguments.objects:
        if not (match := re.fullmatch(r"(.+)=\s*(\d+\.?\d*)\s*,\s*(\d+\.?\d*)", text)) or match[1] in colours:
            raise InputError(f"'{text}' is not NAME=X,Y with a name of its own, such as cube=320,240")
        with naming(f"{arguments.image}: {match[1]}"):
            colours[match[1]] = pick_colour(image, float(match[2]), float(match[3]))
    if colours:
        background = ""
        if arguments.background:
            with naming(arguments.background):
                fit(read_image(arguments.background), working_size(image))
            background = os.path.relpath(arguments.background, arguments.output.parent)
        write_scene(arguments.output, colours, background)
    write_whole(preview, pack(scene_preview(image, colours), ".png"))
    print(
        f"wrote {arguments.output}; in {preview}, thick outlines are the objects, and thin ones are clutter"
        if colours
        else f"read a pixel on each object from {preview}, then run this again with NAME=X,Y for each"
    )
