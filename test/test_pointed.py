"""Scenes of objects that were pointed at, whatever their colours."""

from functools import partial

import cv2
import numpy as np
import pytest
from layouts import BLACK, BOWL, DROPS, STARTS, STEEL, block, carry, disc, draw, learn, verdict, watch

from robonaut_predict.core.errors import InputError
from robonaut_predict.io.scenes import read_scene
from robonaut_predict.io.skill_model import load_skill, save_skill
from robonaut_predict.perception.blobs import Blob
from robonaut_predict.perception.pointed.outlining import outline_objects
from robonaut_predict.perception.pointed.scene import PointScene
from robonaut_predict.perception.pointed.tracker import main_part
from robonaut_predict.skill.learning.goals import Trace
from robonaut_predict.skill.learning.objects import observe
from robonaut_predict.skill.learning.reliability import Trust, trust_in, trusting
from robonaut_predict.skill.model import Skill

START, TWIN, RIM = (100, 190), (230, 310), (BOWL[0], BOWL[1] + 42)
steel, bowl = partial(block, colour=STEEL), [disc(BOWL, (60, 60, 60)), disc(BOWL, BLACK, 38)]


def to_bowl(end=BOWL, start=START, other=TWIN):
    return carry(start, end, steel, [*bowl, steel(other)])[::2]


RUNS = [to_bowl(end, start) for start, end in zip(STARTS, DROPS)]


@pytest.fixture(scope="module")
def model():
    found, _, left_out = learn(PointScene(draw(RUNS[0][0]), {"part": STARTS[0], "twin": TWIN, "bowl": RIM}), RUNS)
    assert not left_out
    return found


def test_a_point_gives_the_whole_object():
    masks = outline_objects(draw(RUNS[0][0]), [STARTS[0], RIM])
    assert [mask.sum() ** 0.5 for mask in masks] == pytest.approx([27, 46 * np.pi**0.5], abs=2)


def test_a_shadow_is_no_part_of_the_object_that_lies_in_it():
    image = draw([block(START, BLACK)])
    image[START[1] - 20 : START[1] + 20, :260] //= 2
    assert outline_objects(image, [START])[0].sum() ** 0.5 == pytest.approx(27, abs=2)


def test_a_lid_is_followed_onto_a_box_of_its_own_grey_and_into_the_light():
    """It is pointed at while it stands open, in shade. Shut, it has the colour of the box's walls."""

    def run(at, gap=0):
        box, walls = [block(at, (105,) * 3, (45, 36)), block(at, (215,) * 3, (38, 29))], (45, 36 - gap)
        opened = [*box, block(np.subtract(at, (0, 70)), (60,) * 3, (45, 32))]
        return [opened, opened, [*box, block(np.subtract(at, (0, gap)), (105,) * 3, walls)]]

    places = [(200, 200), (290, 220), (170, 250), (260, 170)]
    scene = PointScene(draw(run(places[0])[0]), {"lid": (200, 130), "box": places[0]})
    model = learn(scene, list(map(run, places)))[0]
    judge = watch(model, run((235, 215)))
    assert judge.verdict() and judge.sightings[0].place == pytest.approx((235, 215), abs=3)
    assert not verdict(model, run((235, 215), gap=10))


def test_a_large_objects_shape_ends_at_a_seam_and_not_at_a_shadow():
    whole, image = Blob(np.array([[100, 100], [190, 100], [190, 190], [100, 190]])), draw([])
    image[100:191, 100:191] = 110
    image[:, 150:] //= 2
    assert main_part(image, whole).size == pytest.approx(90, abs=2)
    image[165:167, 100:191] //= 2
    assert main_part(image, whole).size == pytest.approx((90 * 64) ** 0.5, abs=2)


def test_steel_twins_and_a_black_bowl_are_followed_after_saving(model, tmp_path):
    save_skill(tmp_path / "part.yaml", Skill("part", objects=model))
    judge = watch(load_skill(tmp_path / "part.yaml").objects, to_bowl(end := (352, 128)))
    assert np.array([seen.place for seen in judge.sightings])[:2] == pytest.approx(np.array([end, TWIN]), abs=2)
    assert cv2.contourArea(judge.sightings[2].outline) ** 0.5 == pytest.approx(46 * np.pi**0.5, abs=4)
    assert judge.verdict()


@pytest.mark.parametrize(
    "run",
    [to_bowl((BOWL[0] - 46, BOWL[1])), to_bowl(BOWL, TWIN, START), [*to_bowl()[:2], [*bowl, steel(TWIN)]]],
    ids=["on the rim", "the twin instead", "gone"],
)
def test_place_identity_and_sight_bind(model, run):
    assert verdict(model, run).verdict == "failure"


def test_an_object_whose_size_differs_between_runs_does_not_bind(model):
    index, traces = model.index, [observe(model.perception, list(map(draw, run))) for run in RUNS[:2]]
    assert (trust_in(index, traces) >= Trust.PLACE).all()
    frames = traces[0].frames.copy()
    frames[:, np.flatnonzero(index.is_size)[0]] /= 2
    trust = trust_in(index, [Trace(frames, frames[-1]), traces[1]])
    assert trust[0] == Trust.NOTHING and verdict(trusting(model, trust), to_bowl((250, 200)))
    assert not verdict(trusting(model, trust), to_bowl(BOWL, TWIN, START))


def test_skill_scene_writes_a_file_that_stands_alone(cli, tmp_path):
    cv2.imwrite(str(image := tmp_path / "large.png"), cv2.resize(draw(RUNS[0][0]), (1280, 960)))
    assert "outside the 1280x960 image" in cli("skill", "scene", image, "a=1300,5", "-o", tmp_path / "scene.yaml")[2]
    assert cli("skill", "scene", image, "no=187,293", "-o", tmp_path / "scene.yaml")[0] == 0
    image.unlink()
    scene = read_scene(tmp_path / "scene.yaml")
    assert scene.with_appearance and scene.objects == {"no": (93, 146)} and tuple(scene.image[146, 93]) == STEEL
    assert cv2.imread(str(tmp_path / "scene.preview.png")).shape == (960, 1280, 3)
    text = (tmp_path / "scene.yaml").read_text()
    for old, new, words in (
        ("[93, 146]", "93", "must be a pixel"),
        ("93,", "nan,", "outside"),
        ("iVBOR", "", "damaged"),
    ):
        (tmp_path / "bad.yaml").write_text(text.replace(old, new, 1))
        with pytest.raises(InputError, match=f"bad.yaml: .*{words}"):
            read_scene(tmp_path / "bad.yaml")


def test_a_scene_from_another_camera_is_refused():
    with pytest.raises(InputError, match="the scene's image does not fit the demonstrations"):
        learn(PointScene(draw([])[:200], {"part": (5, 5)}), RUNS)
