"""Pictures and tables of a scene's objects, and of where they should be."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from ..core.types import Array
from ..perception.hue.colour import Colour
from ..perception.hue.picking import candidates
from ..perception.images import fit, unpack, working_size
from ..perception.pointed.outlining import outline_objects
from ..perception.pointed.scene import PointScene
from ..skill.monitoring.constraints import Constraint, Sight
from ..skill.monitoring.features import Feature, FeatureIndex, Kind
from ..skill.monitoring.object_judge import ObjectJudge
from ..skill.monitoring.object_model import ObjectModel, Role
from .pictures import GREY, WHITE, label

YELLOW = (0, 255, 255)
Rows = list[list[str]]
STATES_LEGEND = (
    "A typical keyframe of each state. The circles are where each object's centre may be: in the first and "
    "the last picture, by the initial and the final conditions."
)


def scene_preview(image: Array, colours: dict[str, Colour]) -> Array:
    """Each object outlined, and other things of its colour more thinly. Without objects, a grid of pixels."""
    picture = fit(image, working_size(image)).copy()
    if not colours:
        scale, every = picture.shape[1] / image.shape[1], 50 * max(1, round(image.shape[1] / 640))
        for at in range(every, max(image.shape), every):
            (
                picture[round(at * scale) : round(at * scale) + 1],
                picture[:, round(at * scale) : round(at * scale) + 1],
            ) = GREY, GREY
            for place, extent in (((at * scale - 12, 0), image.shape[1]), ((0, at * scale + 4), image.shape[0])):
                if at < extent:
                    label(picture, str(at), place, 0.35)
    for name, blobs in [(name, candidates(picture, colour)) for name, colour in colours.items()]:
        cv2.polylines(picture, [blob.outline for blob in blobs[1:]], True, GREY, 1)
        for blob in blobs[:1]:
            cv2.polylines(picture, [blob.outline], True, WHITE, 2)
            label(picture, name, blob.outline.min(0) - (0, 6))
    return cv2.resize(picture, image.shape[1::-1])


def point_preview(scene: PointScene) -> Array:
    """Each object outlined."""
    size = working_size(scene.image)
    picture, points = fit(scene.image, size).copy(), scene.points(size)
    for name, point, mask in zip(scene.objects, points, outline_objects(picture.copy(), points)):
        outlines = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.polylines(picture, outlines, True, YELLOW, 2)
        cv2.drawMarker(picture, point, YELLOW, cv2.MARKER_CROSS, 7)
        label(picture, name, np.argwhere(mask).min(0)[::-1] - (0, 6))
    return cv2.resize(picture, scene.image.shape[1::-1])


def draw_expected(image: Array, index: FeatureIndex, constraint: Constraint, origins: Mapping[int, Array]) -> None:
    """Circles where each object's centre may be, by its tightest constraint. `origins` are where objects started."""
    for i, name in enumerate(index.names):
        frames = {index.features.index(Feature(Kind.PLACE, (i,))): np.zeros(2)}
        frames |= {index.features.index(Feature(Kind.TRAVEL, (i, j))): origin for j, origin in origins.items()}
        tightest = min(frames, key=lambda feature: (not constraint.binds[feature], constraint.tolerance[feature]))
        centre, radius = frames[tightest] + constraint.mean[tightest], constraint.tolerance[tightest]
        if np.isfinite(centre[0] + radius):
            point = int(centre[0]), int(centre[1])
            cv2.circle(image, point, int(radius), WHITE, 2, cv2.LINE_AA)
            cv2.drawMarker(image, point, WHITE, cv2.MARKER_CROSS, 10, 2)
            label(image, name, centre + (8, -min(radius, 30) - 4), 0.7)


def draw_objects(image: Array, judge: ObjectJudge, final: bool) -> tuple[Array, str]:
    """Draws the latest keyframe's objects, and where they should be. Gives the expected step's picture and name."""
    model, scores = judge.model, judge.sequence.scores
    step = len(model.states) if final else max(scores[-1].step, 1) if scores else 1
    state = model.states[step - 1]
    cv2.polylines(image, [sighting.outline for sighting in judge.sightings if sighting], True, YELLOW, 2)
    origins = {i: first.place for i, first in judge.observer.firsts.items()}
    for constraint in [goal.constraint for goal in model.goals] if final else [state.constraint]:
        draw_expected(image, model.index, constraint, origins)
    return cv2.resize(unpack(state.picture), model.perception.view.size), f"step {step}, {state.role}"


def state_pictures(model: ObjectModel) -> Iterator[tuple[Array, str]]:
    for i, state in enumerate(model.states):
        image = cv2.resize(unpack(state.picture), model.perception.view.size)
        ends = {Role.INITIAL: [model.start], Role.GOAL: [goal.constraint for goal in model.goals]}
        for constraint in ends.get(state.role, [state.constraint]):
            draw_expected(image, model.index, constraint, dict(enumerate(state.origins)))
        onward = ", ".join(
            f"to step {j + 1} {p:.0%}" if j > i else f"stays {p:.0%}"
            for j, p in enumerate(model.transitions[i])
            if p >= 0.005
        )
        yield image, f"Step {i + 1}: {state.role} ({onward})"


def object_tables(model: ObjectModel) -> dict[str, Rows]:
    tables = {}
    steps = [
        ("initial conditions", model.start),
        *((f"step {i}: {state.role}", state.constraint) for i, state in enumerate(model.states, 1)),
        *(
            ("final conditions" + f", ending {i}" * (len(model.goals) > 1), goal.constraint)
            for i, goal in enumerate(model.goals, 1)
        ),
    ]
    tables["Constraints: hard ones allow under an object's size, and loose ones over three"] = [
        ["state", "object", "feature", "expected (px)", "within (px)", "constraint"],
        *(row for name, constraint in steps for row in _constraint_rows(model.index, name, constraint)),
    ]
    return tables


def _constraint_rows(index: FeatureIndex, state: str, constraint: Constraint) -> Rows:
    """One for each feature that binds. Travel says nothing at the start, where it is zero by definition."""
    rows = []
    tolerances = np.where(constraint.binds, constraint.tolerance, np.inf)
    for (kind, objects), mean, tolerance, scale in zip(index.features, constraint.mean, tolerances, index.scale):
        name, other = index.names[objects[0]], index.names[objects[-1]]
        what = {
            Kind.PLACE: "place in the image",
            Kind.SIZE: "size",
            Kind.OFFSET: f"place relative to {other}",
            Kind.TRAVEL: f"place relative to where {'it' if name == other else other} started",
            Kind.OVERHANG: f"anywhere inside {other}",
        }.get(kind)
        if kind == Kind.SIZE and (sight := constraint.sight[objects[0]]) != Sight.SEEN:
            rows.append([name, "must be hidden" if sight == Sight.HIDDEN else "may be hidden", "", "", ""])
        if what and np.isfinite(mean[0] + tolerance) and not (kind == Kind.TRAVEL and state.startswith("initial")):
            rows.append(
                [
                    name,
                    what,
                    ", ".join(str(round(value)) for value in mean[: 1 if kind in (Kind.SIZE, Kind.OVERHANG) else 2]),
                    f"{tolerance:.0f}",
                    "hard" if tolerance < scale else "soft" if tolerance < 3 * scale else "loose",
                ]
            )
    return [[state if i == 0 else "", *row] for i, row in enumerate(sorted(rows, key=lambda row: row[0]))]
