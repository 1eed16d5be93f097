"""The locator on drawn blocks, and its geometry."""

import json
from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import prisms
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prisms import CAMERA, HOME, START

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import InputError
from robonaut_predict.io.locator_model import load_locator, save_locator
from robonaut_predict.locator.camera import calibrate
from robonaut_predict.locator.locator import Locator
from robonaut_predict.locator.shapes import footprint, shape_of

ON_TABLE = st.tuples(st.floats(0.3, 0.7), st.floats(-0.15, 0.2), st.floats(-1.5, 1.5))


@given(ON_TABLE, st.floats(0.005, 0.15))
def test_a_prisms_footprint_is_exact_however_high_it_is(place, height):
    size, camera = np.array([0.08, 0.04, height]), replace(CAMERA, distortion=np.array([-0.1, 0.02, 0, 0, 0]))

    def seen(place):
        return footprint(
            cv2.convexHull(camera.pixels(prisms.corners(size, place)).astype(np.float32))[:, 0], camera, height
        )

    shape, turn = shape_of(seen((0.5, 0, 0.4)), height, 0.001)
    assert (*shape.size, turn) == pytest.approx((0.08, 0.04, 0.4), abs=0.02) and shape.size == pytest.approx(
        size[:2], abs=0.002
    )
    misfit, (turn, *_) = shape.match(found := seen(place), 0.0)
    assert (
        misfit < 0.5
        and found.centre == pytest.approx(place[:2], abs=5e-4)
        and turn == pytest.approx(place[2], abs=0.04)
    )


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.35, 0.7]), st.booleans())
def test_six_touches_calibrate_a_camera_and_tell_how_well(seed, tilt, lens_known):
    rng = np.random.default_rng(seed)
    truth = replace(CAMERA, pose=geometry.make_pose((0.5, -0.7 * np.tan(tilt), 0.7), (np.pi + tilt, 0, 0)))
    grid = np.array([(x, y, 0.015) for x in (0.3, 0.5, 0.7) for y in (-0.15, 0.15)]) + rng.normal(0, 0.02, (6, 3)) * (
        1,
        1,
        0,
    )
    touched = grid + rng.normal(0, 0.001, (6, 3))
    camera, errors = calibrate(truth.pixels(grid), touched, truth.size, truth if lens_known else None)
    others = rng.uniform((0.3, -0.15, 0), (0.7, 0.15, 0.04), (50, 3))
    assert (
        geometry.distance(camera.points(truth.pixels(others), others[:, 2]), others).max() < 0.005
        and errors.max() < 0.012
    )
    touched[2, 0] += 0.04
    assert calibrate(truth.pixels(grid), touched, truth.size, truth if lens_known else None)[1].max() > 0.03


def test_touches_along_a_line_are_refused():
    points = np.linspace((0.3, 0, 0), (0.7, 0.1, 0), 6)
    with pytest.raises(InputError, match="along a line"):
        calibrate(CAMERA.pixels(points), points, CAMERA.size)


@pytest.fixture
def look(blocks):
    """Shows the locator a table, and gives the states. Any place that it claims must be within 4 mm."""
    locator, times = Locator(blocks), count()

    def show(places, hand=HOME, closed=False, lifted=None, change=lambda image: image):
        locator.move_hand(np.array([hand]), closed)
        found = locator.see(next(times), change(prisms.picture(places, np.array(hand), lifted)))
        for name, located in found.items():
            if located.known:
                assert located.pose[:3] == pytest.approx((*places[name][:2], prisms.HEIGHTS[name] / 2), abs=0.004), name
                assert abs(np.sin(geometry.euler(located.pose[3:])[2] - places[name][2])) < 0.12 and name not in (
                    lifted or ()
                )
        return " ".join(str(located.state) for located in found.values())

    show.locator = locator
    assert show(START) == "seen seen seen"
    return show


def above(name, z):
    """Where the hand is on the camera's line of sight to an object."""
    foot = np.array([*START[name][:2], 0])
    return foot + (CAMERA.pose[:3] - foot) * (z + 0.05) / CAMERA.pose[2] - (0, 0, 0.05)


def test_objects_are_followed_and_a_still_table_costs_no_search(look):
    places, rng = dict(START), np.random.default_rng(0)
    for name in ("carton", "left", "right", "carton"):
        places[name] = (places[name][0] + rng.uniform(-0.02, 0.02), places[name][1] + 0.06, rng.uniform(-1.2, 1.2))
        assert look(places) == "seen seen seen"
    for gain in (0.7, 1.05, 1):
        assert (
            look(
                places,
                hand=HOME - (0, 0.1 * gain, 0),
                change=lambda image, gain=gain: cv2.convertScaleAbs(image, alpha=gain),
            )
            == "seen seen seen"
        )
    before = look.locator.searches
    assert {look(places) for _ in range(8)} == {"seen seen seen"} and look.locator.searches <= before + 1


def test_a_print_tells_a_half_turn(look):
    for turn in (3.3, -2.0, 0.2, 2.4):
        look(START | {"carton": (0.6, 0.1, turn)})
        assert np.cos(geometry.euler(look.locator.objects()["carton"].pose[3:])[2] - turn) > 0.99


def test_what_the_hand_covers_keeps_its_place_until_it_is_touched(look):
    assert look(START, above("left", 0.12)) == "covered seen seen"
    assert look(START, (*START["left"][:2], 0.015)).startswith("touched")
    assert look(START, above("left", 0.12)) == "uncertain seen seen"
    assert look(START) == "seen seen seen"


def test_what_something_else_hides_has_no_place(look):
    x, y = CAMERA.pixels(np.array([[*START["left"][:2], 0.015]]))[0].astype(int)
    assert look(START, change=lambda image: cv2.circle(image, (x + 12, y), 24, (90, 60, 220), -1)) == "hidden seen seen"


def test_one_that_is_taken_from_under_the_hand_is_not_covered(look):
    beside = above("left", 0.12) - (0.075, 0, 0)
    assert look({name: START[name] for name in ("right", "carton")}, beside) == "uncertain seen seen"


def test_a_twin_that_is_carried_past_the_other_keeps_its_name(look):
    look(START, (*START["left"][:2], 0.015))
    for x in (0.35, 0.45, 0.55):
        assert look(START | {"left": (x, -0.1, 0.2)}, (x, -0.1, 0.13), True, {"left": 0.1}).startswith("carried")
    assert look(START | {"left": (0.55, -0.1, 0.2)}) == "seen seen seen"


def test_a_twin_that_is_gone_does_not_take_the_name_of_one_that_was_carried(look):
    rest = {"carton": START["carton"]}
    for _ in range(3):
        assert look(rest | {"right": START["right"]}) == "uncertain seen seen"
    look(rest | {"right": START["right"]}, (*START["right"][:2], 0.015))
    look(rest | {"right": (0.37, -0.05, 0)}, (0.37, -0.05, 0.13), True, {"right": 0.1})
    assert look(rest | {"right": (0.36, -0.05, 0)}) == "uncertain seen seen"


def test_twins_that_move_together_and_others_that_change_places_keep_their_names(look):
    places = START | {name: (START[name][0] + 0.08, *START[name][1:]) for name in ("left", "right")}
    assert look(places) == "seen seen seen"
    assert look(places | {"left": places["carton"], "carton": (0.4, -0.05, 1.3)}) == "seen seen seen"


def test_an_object_that_is_pushed_under_the_hand_is_not_covered(look):
    hand = above("carton", 0.12)
    assert look(START, hand).endswith("covered")
    assert not look(START | {"carton": (0.62, 0.05, 0.5)}, hand).endswith("covered")


def test_a_third_twin_is_not_taken_for_one_that_is_gone(look):
    spare = {"spare": (0.3, 0.12, 0)}
    assert look(START | spare | {"left": (0.35, -0.04, 0.2)}) == "seen seen seen"
    assert look({"right": START["right"], "carton": START["carton"]} | spare) == "uncertain seen seen"


def test_of_several_like_it_in_new_places_none_is_guessed(look):
    spares = {"one": (0.3, 0.12, 0), "other": (0.42, 0.12, 0)}
    assert look({"right": START["right"], "carton": START["carton"]} | spares) == "uncertain seen seen"


def test_a_block_on_another_object_has_no_place_on_the_table(look):
    assert look(START | {"left": START["carton"]}, lifted={"left": 0.05}).startswith("uncertain seen")


def test_a_bumped_camera_is_realigned_and_a_moved_or_dead_one_reported(look):
    def shifted(pixels):
        return lambda image: cv2.warpAffine(
            image, np.array([[1.0, 0, pixels], [0, 1, -pixels / 2]]), CAMERA.size, borderMode=cv2.BORDER_REFLECT
        )

    assert look(START | {"left": (0.3, 0.05, 0.6)}, change=shifted(14)) == "seen seen seen"
    for change, why in ((shifted(120), "has moved"), (np.zeros_like, "dead or covered")):
        assert look(START, change=change) == "hidden hidden hidden" and why in look.locator.problem
    assert look(START) == "seen seen seen"


def test_a_saved_model_finds_objects_in_files(tmp_path, cli, blocks):
    save_locator(model := tmp_path / "objects.yaml", blocks)
    places = {"left": (0.32, 0.1, -0.5), "right": (0.5, 0.12, 0.3)}
    cv2.imwrite(str(image := tmp_path / "table.png"), cv2.resize(prisms.picture(places), (1280, 960)))
    status, out, _ = cli("objects", "find", model, image, "--json")
    found = {line["object"]: (line["x"], line["y"], line["turn"]) for line in map(json.loads, out.splitlines())}
    assert status == 0 and found.pop("carton") == (None,) * 3
    assert found == {name: pytest.approx(place, abs=0.06) for name, place in places.items()}
    model.write_text(model.read_text().replace("index: 2", "index: 9"))
    with pytest.raises(InputError, match="is damaged"):
        load_locator(model)
