"""`objects photo`, `objects learn` and `objects find`."""

from __future__ import annotations

import math
import re
from argparse import Namespace
from dataclasses import replace

import numpy as np

from ..core import geometry
from ..core.errors import InputError, listing, naming
from ..io.files import check_free, write_whole
from ..io.images import read_image
from ..io.locator_model import load_locator, save_locator
from ..io.scenes import read_scene
from ..locator.locator import Locator
from ..locator.model import learn_finder, learn_locator
from ..perception.appearance import weights
from ..perception.images import pack
from ..perception.pointed.scene import PointScene
from ..report.located import located_picture
from .output import note, print_json

MAX_HEIGHT = 1.0


def photo(arguments: Namespace) -> None:
    from .calibration import live_camera

    if arguments.output.suffix.lower() != ".png":
        raise InputError(f"{arguments.output}: does not end in .png")
    check_free(arguments.output, arguments.force)
    with live_camera(arguments) as live:
        write_whole(arguments.output, pack(live.image(), ".png"))
    print(f"wrote {arguments.output} from {live.topic}")


def learn(arguments: Namespace) -> None:
    from .calibration import by_touch, live_camera

    check_free(arguments.output, arguments.force)
    check_free(preview := arguments.output.with_suffix(".preview.png"), force=True)
    if not isinstance(scene := read_scene(arguments.scene), PointScene):
        raise InputError(f"{arguments.scene}: is a scene of hues; write it with `skill scene`, without --hue")
    heights = _heights(arguments.names, scene)
    weights.download()
    finder = learn_finder(scene)
    with live_camera(arguments) as live:
        with naming(f"{live.topic} does not show the scene's image"):
            finder.view.normalise(live.image())
        if live.lens and np.isfinite(live.lens.pose).all() and not arguments.touch:
            camera = replace(live.lens, table=arguments.table_z)
            note(f"took the camera from CameraInfo and TF, and the table at z = {camera.table:g} in {live.frame}")
        else:
            camera = by_touch(live, scene, finder, *next(iter(heights.items())), arguments.keys)
    model = learn_locator(scene, finder, camera, heights, live.frame)
    save_locator(arguments.output, model)
    (locator := Locator(model)).see(0, scene.image)
    write_whole(preview, pack(located_picture(locator, scene.image), ".png"))
    print(f"wrote {arguments.output}; check these sizes, and the outlines in {preview}")
    for name in scene.objects:
        if known := model.objects.get(name):
            length, width = 1000 * known.shape.size
            print(f"  {name}: {length:.0f} x {width:.0f} mm, at {known.start[0]:.3f}, {known.start[1]:.3f}")
        else:
            print(f"  {name}: has no height, so it is only kept apart from the others")


def _heights(words: list[str], scene: PointScene) -> dict[str, float]:
    heights = {}
    for word in words or [""]:
        match = re.fullmatch(r"(.+)=\s*(\d*[.,]?\d+)", word)
        if not match or match[1] not in scene.objects or match[1] in heights:
            raise InputError(
                f"one camera cannot see heights, so give NAME=HEIGHT for each to locate, of {listing(scene.objects)}"
                + f"; '{word}' is not that" * bool(word)
            )
        heights[match[1]] = float(match[2].replace(",", "."))
        if heights[match[1]] > MAX_HEIGHT:
            raise InputError(f"'{word}' is over the limit of {MAX_HEIGHT:g} m; heights are in metres")
    return heights


def find(arguments: Namespace) -> None:
    weights.download()
    model = load_locator(arguments.model)
    for path in arguments.images:
        objects = (locator := Locator(model)).see(0, read_image(path))
        if locator.problem:
            raise InputError(f"{path}: {locator.problem}")
        for name, found in objects.items():
            x, y, turn = float(found.pose[0]), float(found.pose[1]), float(geometry.euler(found.pose[3:])[2])
            if arguments.json:
                print_json(source=str(path), object=name, state=str(found.state), x=x, y=y, turn=turn)
            else:
                place = (
                    f"at {x:.3f}, {y:.3f}, turned by {math.degrees(turn):.0f} degrees" if found.known else "not found"
                )
                print(f"{path}: {name} {place}")
