"""Verdicts, and the commands that learn and check skills."""

import json
from dataclasses import replace

import bags
import cv2
import numpy as np
import pictures
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robonaut_predict.core.errors import InputError
from robonaut_predict.io.runs import RunWriter, read_runs
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.monitor import Monitor, judge_run
from robonaut_predict.skill.options import LearnOptions
from robonaut_predict.skill.runs import Keyframe, RunInfo

GOOD, (PLACES, BOWL) = pictures.images(20), pictures.way(20)


def verdict(skill, frames):
    return judge_run(skill, pictures.run(0, frames))


def learned(runs):
    return learn_skill(runs, pictures.SCENE, LearnOptions())


def test_bic_finds_the_steps_and_their_roles(skill):
    assert [state.role for state in skill.objects.states] == ["initial", "sub-goal", "goal"]
    assert skill.objects.transitions[-1].tolist() == [0, 0, 1]


def test_new_layouts_succeed(skill):
    assert sum(verdict(skill, pictures.images(seed)).verdict == "success" for seed in range(10, 40)) >= 28


@pytest.mark.parametrize(
    ("frames", "keyframe", "words"),
    [
        (GOOD[:3], 3, "goal not reached at keyframe 3: cube"),
        (
            [*GOOD[:3], pictures.picture(BOWL + np.array([-45, 0]), BOWL)],
            4,
            "over the edge of bowl",
        ),
        ([*GOOD[:3], pictures.picture(None, BOWL)], 4, "cube is not visible"),
        ([*GOOD[:2], GOOD[3]], 3, "step 2 of 3"),
        (GOOD[::-1] + GOOD[-1:], 1, "the initial conditions: cube is"),
        ([GOOD[0], *[pictures.picture(PLACES[0], (370, 70))] * 2, *GOOD[2:]], 3, "bowl is"),
    ],
)
def test_failures_name_the_keyframe_the_object_and_the_step(skill, frames, keyframe, words):
    found = verdict(skill, frames)
    assert (found.verdict, found.keyframe) == ("failure", keyframe) and words in found.reason


def test_a_block_that_ends_turned_is_no_success():
    def frames(seed, degrees=0):
        places, bowl = pictures.way(seed)
        images = [pictures.picture(None, bowl, seed + i) for i in range(len(places))]
        for image, place, turn in zip(images, places, [0, 0, 0, degrees]):
            cv2.fillConvexPoly(image, cv2.boxPoints((place.tolist(), (38, 29), turn)).round().astype(int), pictures.RED)
        return images

    skill = learned([pictures.run(0, frames(seed)) for seed in range(4)])
    assert verdict(skill, frames(20, 10)).verdict == "success"
    assert "cube is turned the wrong way" in verdict(skill, frames(20, 45)).reason


@given(st.lists(st.integers(0, 3), min_size=1, max_size=7))
def test_success_needs_start_sub_goal_and_goal_and_starting_over_warns(skill, order):
    monitor, steps = Monitor(skill), [max(i, 1) for i in order]
    warned = any([monitor.add(GOOD[i]).reason for i in order])  # noqa: C419
    complete, success = (steps[0], steps[-1]) == (1, 3) and 2 in steps, monitor.verdict().verdict == "success"
    assert complete >= success >= (complete and steps == sorted(steps))
    assert warned >= (3 in steps and 1 in steps[steps.index(3) :])


def test_a_run_that_is_stopped_with_an_object_dropped_on_its_way_has_failed(skill):
    def stopped_at(image):
        monitor = Monitor(skill)
        assert not any(monitor.add(frame).reason for frame in (GOOD[0], image))
        return monitor.verdict(stopped=True).verdict

    assert stopped_at(pictures.picture((PLACES[0] + PLACES[2]) / 2, BOWL)) == "failure"
    assert stopped_at(GOOD[1]) == "unknown"


def test_the_first_wrong_keyframe_warns_at_once(skill):
    monitor = Monitor(skill)
    assert [bool(monitor.add(image).reason) for image in (GOOD[0], pictures.picture((440, 30), BOWL))] == [False, True]


@pytest.mark.parametrize("gains", [(0.6, 0.6, 0.6), (1.25, 1.25, 1.25), (1.25, 1, 0.7), (0.7, 1, 1.2)])
def test_exposure_and_white_balance_change_no_verdict(skill, gains):
    frames = [cv2.transform(image, np.diag(gains)) for image in GOOD]
    assert [verdict(skill, frames).verdict, verdict(skill, frames[:3]).verdict] == ["success", "failure"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda image: np.roll(image, 60, 0), "the camera has moved"),
        (lambda image: cv2.warpAffine(image, cv2.getRotationMatrix2D((240, 180), 25, 1), (480, 360)), "has moved"),
        (lambda image: image // 100, "dead or covered"),
        (lambda image: None, "no image"),
    ],
)
def test_a_moved_or_dead_camera_gives_unknown(skill, change, words):
    found = verdict(skill, [*GOOD[:3], change(GOOD[3])])
    assert found.verdict == "unknown" and words in found.reason


def test_the_teachers_arm_does_not_matter():
    skill = learned([pictures.run(seed, arm=True) for seed in range(4)])
    assert [verdict(skill, GOOD).verdict, verdict(skill, GOOD[:3]).verdict] == ["success", "failure"]


def test_an_object_may_be_hidden_where_the_demonstrations_hid_it():
    def hiding(seed, at):
        places, bowl = pictures.way(seed)
        return [pictures.picture(None if i == at else place, bowl) for i, place in enumerate(places)]

    skill = learned([pictures.run(seed, hiding(seed, 1)) for seed in range(4)])
    assert [verdict(skill, hiding(20, at)).verdict for at in (1, None, 3)] == ["success", "success", "failure"]
    boxed = learned([pictures.run(seed, hiding(seed, 3)) for seed in range(4)])
    assert [verdict(boxed, hiding(20, at)).verdict for at in (3, None)] == ["success", "failure"]


def test_the_order_of_the_runs_does_not_matter(skill):
    assert verdict(learned([pictures.run(seed) for seed in (2, 0, 3, 1)]), GOOD) == verdict(skill, GOOD)


def test_advice_asks_for_more():
    assert any("More demonstrations" in note for note in learned([pictures.run(0)]).notes)


@pytest.mark.parametrize(
    "bad",
    [
        [[*pictures.images(9)[:3], pictures.picture((240, 300))]],
        [pictures.images(9)[:2]],
        [pictures.images(9)[:3], pictures.images(8)[:3]],
        [pictures.images(9)[:2], pictures.images(8)[:3]],
    ],
)
def test_demonstrations_that_went_wrong_are_left_out_by_name(skill, bad):
    taught = learned([*map(pictures.run, range(4)), *(pictures.run(9 - i, frames) for i, frames in enumerate(bad))])
    assert sorted(note.split()[0] for note in taught.notes if "was left out" in note) == ["run_8", "run_9"][-len(bad) :]
    assert taught.demonstrations == 4
    for frames in (GOOD, GOOD[:3], GOOD[:1] * 3, *bad):
        assert verdict(taught, frames) == verdict(skill, frames)


@pytest.mark.parametrize("whole", [0, 1, 2])
def test_a_skill_under_which_doing_nothing_succeeds_is_refused(whole):
    cut = [pictures.run(seed, pictures.images(seed)[:2]) for seed in (8, 9)]
    with pytest.raises(InputError, match="doing nothing would count as success"):
        learned([*map(pictures.run, range(whole)), *cut])


def test_a_recording_is_unfinished_until_it_is_finished(tmp_path):
    writer = RunWriter(tmp_path, RunInfo("cube"))
    for image in GOOD:
        writer.add(Keyframe(), image)
    with pytest.raises(InputError, match="no demonstration was finished"):
        learned(read_runs(writer.folder))
    assert "never finished" in learned([*read_runs(writer.folder), pictures.run(0)]).notes[0]
    writer.finish()
    assert learned(read_runs(writer.folder)).demonstrations == 1


def test_scene_learn_check_show_and_evaluate(cli, tmp_path):
    runs = [pictures.save(tmp_path / f"run_{seed}", pictures.images(seed)) for seed in range(6)]
    bad, scene, model = pictures.save(tmp_path / "<b>bad", GOOD[:3]), tmp_path / "scene.yaml", tmp_path / "cube.yaml"
    (cube, *_), bowl = pictures.way(0)
    assert (
        cli(
            "skill",
            "scene",
            runs[0] / "0.png",
            "cube={},{}".format(*cube),
            "bowl={},{}".format(*bowl),
            "--hue",
            "-o",
            scene,
        )[0]
        == 0
    )
    assert cv2.imread(str(tmp_path / "scene.preview.png")).shape == GOOD[0].shape
    assert cli("skill", "learn", *runs[:4], "--scene", scene, "-o", model)[0] == 0
    assert cli("skill", "check", model, runs[4])[0] == 0
    status, out, _ = cli("skill", "check", model, runs[4], bad, "--json")
    assert status == 1 and [json.loads(line)["verdict"] for line in out.splitlines()] == ["success", "failure"]
    assert cli("skill", "check", model, tmp_path / "absent")[0] == 2
    assert (
        "sub-goal" in cli("skill", "show", model)[1] and (tmp_path / "cube.states.html").read_text().count("<img") == 3
    )

    (tmp_path / "index.csv").write_text(
        "run,outcome,teacher\n<b>bad,Failure,<b>\n"
        + "".join(f"{run.name},success,{'<b>' if i % 3 == 0 else i % 3}\n" for i, run in enumerate(runs))
    )
    found = json.loads(cli("skill", "evaluate", tmp_path, "--json", "--report", tmp_path / "study.html")[1])
    assert (
        found["split_by"] == "teacher"
        and found["failure_right"] == found["unfinished_right"] == found["unlikely_right"] == 1
    )
    assert found["success_right"] > 0.8 and "<b>" not in (tmp_path / "study.html").read_text()


def test_a_bag_is_a_run(cli, tmp_path, skill):
    def event(t, kind, run_id):
        return (
            "/keyframe_events",
            t,
            bags.make("robonaut_predict/KeyframeEvent", bags.header(t), kind, "cube", "", run_id),
        )

    messages = []
    for start, name, frames in ((0, "good", GOOD), (10, "short", GOOD[:3])):
        messages.append(event(start, 0, name))
        for t, frame in enumerate(frames, start + 1):
            messages += [("/image", t, bags.image(t, frame)), event(t + 0.05, 1, name)]
        messages.append(event(start + 6, 2, name))
    save_skill(tmp_path / "cube.yaml", skill)
    out = cli("skill", "check", tmp_path / "cube.yaml", bags.write(tmp_path / "bag", messages))[1]
    assert [line.split(": ")[:2] for line in out.splitlines()] == [
        [f"{tmp_path}/bag:good", "success"],
        [f"{tmp_path}/bag:short", "failure"],
    ]
    save_skill(tmp_path / "other.yaml", replace(skill, name="other"))
    assert cli("skill", "check", tmp_path / "other.yaml", tmp_path / "bag")[:2] == (1, out)
    film = bags.write(tmp_path / "film", [("/image", t, bags.image(t, frame)) for t, frame in enumerate(GOOD)])
    assert cli("skill", "check", tmp_path / "cube.yaml", film)[0] == 0


@pytest.mark.parametrize("name", ["cube_in_bowl", "stack_blocks"])
def test_real_runs_are_judged_rightly(cli, data, name):
    found = json.loads(cli("skill", "evaluate", data / "skill" / name, "--json")[1])
    assert (
        found["success_right"] > 0.85
        and found["failure_right"] == found["unfinished_right"] == found["unlikely_right"] == 1
    )
