"""The monitor with nothing given: patch features, the arm, verdicts, and corrections."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import workbench
from film import BOWL, attempt, reset, video
from film import frames as drawn
from hypothesis import given
from hypothesis import strategies as st
from workbench import OTHER_TRAY, PAD, TRAY, film, picture, run

from robonaut_predict.cli.main import main
from robonaut_predict.core.errors import InputError
from robonaut_predict.io.skill_model import load_skill, save_skill
from robonaut_predict.perception.appearance import encoder
from robonaut_predict.perception.appearance.patches import WIDTH, Patches, PatchGrid, nearest
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.model import ActionModel
from robonaut_predict.skill.monitor import Monitor, judge_run
from robonaut_predict.skill.runs import Run

GOOD, START = film(20), workbench.start(20)
BESIDE = TRAY + np.array([100, 0])


def ending(*nuts, **options):
    return [*GOOD[:-1], picture(nuts, **options)]


def test_the_features_are_those_of_transformers():
    """The reference is from transformers on torch, for this image: block 9, the final norm, and unit length."""
    y, x = np.indices((70, 112))
    image = np.dstack([x * 2, y * 3, (x // 20 + y // 15) % 2 * 200]).astype(np.uint8)
    reference = np.load(Path(__file__).with_name("dinov2_features.npy"))
    cosines = (encoder.encode(image, (5, 8)).reshape(40, -1) * reference).sum(1)
    assert cosines.mean() > 0.985 and cosines.min() > 0.95


@given(st.integers(0, 99), st.integers(0, 6), st.integers(0, 6))
def test_nearest_patches_equal_brute_force(seed, count, others):
    rng, grid = np.random.default_rng(seed), PatchGrid(5, 7)
    a, b = (Patches.of(rng.normal(0, 0.03, (n, WIDTH)), rng.integers(0, 35, n)) for n in (count, others))
    for found, vector, cell in zip(nearest(grid, a, b).T, a.vectors, a.cells.tolist(), strict=True):
        looks = [np.square(vector - other).sum() / 2 for other in b.vectors]
        shifts = [np.hypot(*np.subtract(divmod(cell, 7), divmod(other, 7))) for other in b.cells.tolist()]
        placed = [look + 0.15 * max(shift - 1.5, 0) for look, shift in zip(looks, shifts)]
        assert found == pytest.approx([min([1, *looks]), min([1, *placed])], abs=1e-4)


def test_the_arm_is_learned_and_the_object_is_not_taken_for_it(nut):
    model = nut.appearance
    moving, resting = (model.see(image, None).arm for image in (picture([TRAY], (400, 220)), picture([START, TRAY])))
    assert moving.reshape(model.grid.shape)[10, 22:].all() and not resting.any()


@pytest.mark.parametrize(
    "frames",
    [
        film(21),
        ending(TRAY + np.array([25, -25])),
        ending(TRAY, hand=(480, 150)),
        [cv2.convertScaleAbs(image, alpha=0.4) for image in GOOD],
        [cv2.warpAffine(image, cv2.getRotationMatrix2D((900, 0), 1.5, 1), (640, 480), borderMode=1) for image in GOOD],
        [*GOOD[:2], cv2.line(GOOD[2].copy(), (300, 500), (320, 200), (130, 160, 210), 90), *GOOD[3:]],
        [*GOOD[:2], picture([PAD]), picture([PAD], PAD), *GOOD[2:]],
    ],
    ids=["new layout", "in a corner", "arm in view", "dim", "bumped", "a hand crosses", "retry"],
)
def test_successes(nut, frames):
    assert (verdict := judge_run(nut, frames)), verdict.reason


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        (ending(START), "goal not reached at keyframe 5"),
        (ending(BESIDE), "goal not reached"),
        (ending(OTHER_TRAY), "goal not reached"),
        (ending(), "goal not reached"),
        (ending(TRAY, hand=TRAY), "goal not reached"),
        (ending(TRAY, stain=(330, 400)), "something has changed at the bottom of the image"),
        (GOOD[:1] * 3, "goal not reached"),
        (GOOD[::-1] + GOOD[-1:], "keyframe 1, the initial conditions: the scene is already"),
    ],
    ids=["left", "beside", "other tray", "vanished", "held", "spill", "nothing", "backwards"],
)
def test_failures(nut, frames, words):
    verdict = judge_run(nut, frames)
    assert verdict.verdict == "failure" and words in verdict.reason and verdict.deviation > 1


def test_scoring_every_keyframe_gives_the_same_verdict_and_the_region_is_on_the_fault(nut):
    monitor, buffer, frames = Monitor(nut), GOOD[0].copy(), ending(TRAY, stain=(330, 400))
    for image in frames:
        buffer[:] = image  # as a driver that reuses its buffer does
        monitor.add(buffer)
    assert monitor.verdict() == judge_run(nut, frames)
    assert [score.step for score in monitor.scores[::2]] == [1, 2, 3]
    left, top, right, bottom = monitor.appearance.region.box
    assert 230 < left < 330 < right < 430 and 310 < top < 400 < bottom


def with_hand(image, to=TRAY):
    return cv2.line(image.copy(), (560, 500), np.int32(to).tolist(), (130, 160, 210), 90)


def test_a_hand_over_the_last_frame_gives_unknown_unless_a_fault_shows_beside_it(nut):
    verdict = judge_run(nut, [*GOOD[:-1], with_hand(GOOD[-1])])
    assert verdict.verdict == "unknown" and "such as a hand" in verdict.reason
    assert judge_run(nut, [*GOOD[:-1], with_hand(picture([START]), (560, 330))]).verdict == "failure"


def test_a_run_is_judged_as_it_was_before_a_hand_came_in_if_the_scene_has_stayed_so(nut):
    assert judge_run(nut, [*GOOD, with_hand(GOOD[-1], OTHER_TRAY), with_hand(GOOD[-1])])
    assert not judge_run(nut, [*ending(), with_hand(picture([]))])
    assert not judge_run(nut, [*GOOD, with_hand(picture([]), (620, 440))])
    assert not judge_run(nut, [*GOOD, with_hand(picture([OTHER_TRAY]))])


def test_the_arms_shadow_does_not_hold_the_result(nut):
    def held(image):
        frame = nut.appearance.see(image, nut.appearance.see(GOOD[0], None))
        frame.arm, frame.clear = np.ones_like(frame.arm), np.zeros_like(frame.arm)
        return nut.appearance.goal.keys[0].under_arm(frame).value

    shadow = cv2.line(np.ones((480, 640, 1)), (640, 0), np.int32(TRAY).tolist(), 0.6, 60)
    assert held(np.uint8(GOOD[-1] * shadow)) == 0 and held(picture([TRAY], TRAY)) > 0.9


def test_a_large_move_of_the_camera_is_unknown(nut):
    verdict = judge_run(nut, [np.roll(image, 90, 1) for image in GOOD])
    assert verdict.verdict == "unknown" and "the camera has moved" in verdict.reason


def test_a_drop_is_seen_between_keyframes_and_a_carried_object_is_not(nut):
    def warned(dropped):
        monitor = Monitor(nut)
        monitor.add(GOOD[0])
        hands = np.linspace((330, 380), (480, 200), 9)
        images = [picture([hands[0] if dropped else hand], hand, i) for i, hand in enumerate(hands)]
        return [reason for i, image in enumerate(images) if (reason := monitor.watch(0.1 * i, image))], monitor, images

    reasons, monitor, images = warned(dropped=True)
    assert "lies at the bottom of the image" in reasons[0] and len(monitor.scores) == 1 and not warned(False)[0]
    assert monitor.add(images[-1]).reason and monitor.verdict(stopped=True).verdict == "failure"


def test_several_endings_are_not_averaged():
    skill = learn_skill([run(seed, end=[TRAY, OTHER_TRAY][seed % 2]) for seed in range(4)])
    found = [bool(judge_run(skill, ending(end))) for end in (TRAY, OTHER_TRAY, (TRAY + OTHER_TRAY) / 2)]
    assert found == [True, True, False] and skill.demonstrations == 4


def test_a_sub_goal_must_be_passed():
    skill = learn_skill([run(seed, by=PAD) for seed in range(4)])
    assert judge_run(skill, film(20, by=PAD)) and "no keyframe shows step 3 of 4" in judge_run(skill, GOOD).reason


def test_what_ends_hidden_must_be_seen_to_get_there():
    skill = learn_skill([run(seed, hidden=True) for seed in range(4)])
    assert judge_run(skill, film(20, hidden=True))
    assert "no keyframe shows it getting" in judge_run(skill, film(20, hidden=True, lost=True)).reason


def test_a_demonstration_that_failed_is_left_out_and_doing_nothing_is_refused():
    skill = learn_skill([*map(run, range(3)), run(9, end=np.array([330, 240]))])
    assert skill.notes[0].startswith("run_9 was left out") and "more demonstrations" in skill.notes[-1]
    idle = [Run.from_images([*film(seed)[:2], picture([workbench.start(seed)], seed=9)]) for seed in range(2)]
    with pytest.raises(InputError, match="doing nothing would count as success"):
        learn_skill(idle)


def test_a_failure_teaches_what_must_not_pass(nut):
    corner, runs = TRAY + np.array([25, -25]), [run(seed) for seed in range(4)]
    skill = learn_skill(runs, failures=[Run.from_images(ending(corner))])
    assert judge_run(nut, ending(corner, seed=7)) and not judge_run(skill, ending(corner, seed=7))
    assert judge_run(skill, film(21)) and "caught 0 of 1 failure" in skill.notes[-2]
    with pytest.raises(InputError, match="run_0: the monitor cannot tell this failure"):
        learn_skill(runs[:2], failures=[run(0)])


def test_learning_ends_with_what_to_expect(nut):
    assert "4 of 4 demonstrations pass" in nut.notes[-2] and nut.notes[-1].startswith("What would help most: ")


def test_learning_splits_a_video_at_its_resets(tmp_path):
    script = [*attempt(BOWL), *reset(BOWL), *attempt(BOWL)[1:], *reset(BOWL), *attempt(BOWL)[1:]]
    path, model = video(tmp_path / "all.mp4", drawn(script)), tmp_path / "cube.yaml"
    assert main(["skill", "learn", str(path), "-o", str(model)]) == 0
    assert load_skill(model).demonstrations == 3


def test_another_target_is_refused(nut):
    skill = replace(nut, action=ActionModel("world", "", "nut", [], {}))
    for target, outcome in (("nut", "success"), ("bolt", "unknown")):
        monitor = Monitor(skill, target)
        scores = [monitor.add(image) for image in (GOOD[0], GOOD[-1])]
        assert monitor.verdict().verdict == outcome
    assert "taught on 'nut'" in scores[0].reason


@pytest.mark.parametrize(
    ("old", "new"), [("rows: 22", "rows: 21"), ("    held: {", "    lost: {"), ("tolerance: 0.", "tolerance: -0.")]
)
def test_a_model_is_stored_whole_and_a_damaged_one_is_refused(nut, tmp_path, old, new):
    save_skill(path := tmp_path / "nut.yaml", nut)
    assert judge_run(load_skill(path), GOOD[::4]) == judge_run(nut, GOOD[::4])
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match="is damaged"):
        load_skill(path)
