"""The public API, its seams, and the programs in examples/ that need no ROS."""

import inspect
import subprocess
import sys
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import pictures
import pytest
import yaml

import robonaut_predict as rp
from robonaut_predict.io.migrations.intent import intent_model_to_2
from robonaut_predict.io.migrations.skill import skill_to_2
from robonaut_predict.io.reach_data import write_reach_data
from robonaut_predict.io.yaml_text import read_yaml
from robonaut_predict.perception import methods
from robonaut_predict.perception.images import working_size
from robonaut_predict.perception.interface import Perception, Sighting
from robonaut_predict.perception.view import View, learn_view

EXAMPLES, RELEASED = Path(__file__).parents[1] / "examples", Path(__file__).parent / "released" / "format_1"


def python(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def test_the_import_is_light_and_every_name_works_without_ros():
    code = "import sys; sys.modules['rclpy'] = None; import robonaut_predict as rp; print(*sys.modules); "
    first, second = python(
        "-c", code + "rp.Predictor, rp.judge_run, rp.load_skill; print(*sys.modules); from robonaut_predict import *"
    ).splitlines()
    assert "numpy" not in first.split() and not {"hmmlearn", "scipy", "sklearn"} & set(second.split())


@pytest.mark.parametrize("name", rp.__all__)
def test_every_public_name_is_explained_and_in_the_manual(name):
    text = inspect.getdoc(getattr(rp, name))
    assert (
        text and not text.startswith(f"{name}(") and f"`{name}" in (EXAMPLES.parent / "docs" / "library.md").read_text()
    )


def test_the_released_library_example_still_works():
    from robonaut_predict.intent.predictor import Predictor
    from robonaut_predict.io.intent_model import load_intent_model

    track = rp.read_track(RELEASED / "reaches" / "trials" / "0000.csv")
    (event,) = Predictor(load_intent_model(RELEASED / "filter.yaml")).feed(track.times, track.poses)
    assert (f"{event.event} {event.target}", str(event.event), event.event) == ("alarm horizontal", "alarm", "alarm")


def test_the_predictor_takes_lists_and_single_poses_and_names_wrong_shapes(models, reaches):
    track, predictor = reaches[64].track, rp.Predictor(models())
    one_by_one = [event for row in zip(track.times.tolist(), track.poses.tolist()) for event in predictor.feed(*row)]
    assert [event[:3] for event in one_by_one] == [e[:3] for e in rp.Predictor(models()).feed(track.times, track.poses)]
    for poses, words in ((track.poses.T, "have the shape"), (track.poses[1:], "stamps"), (track.poses[:, :3], "qx")):
        with pytest.raises(rp.InputError, match=words):
            predictor.feed(track.times, poses)


def test_a_skill_is_learned_saved_and_used_on_images(tmp_path):
    runs = [rp.Run.from_images(pictures.images(seed)) for seed in range(4)]
    rp.save_skill(str(tmp_path / "cube.yaml"), rp.learn_skill(runs, pictures.SCENE))
    skill, images = rp.load_skill(str(tmp_path / "cube.yaml")), pictures.images(20)
    assert [rp.judge_run(skill, run).verdict for run in (images, iter(images[:3]))] == [
        rp.Outcome.SUCCESS,
        rp.Outcome.FAILURE,
    ]
    assert "BGR bytes" in rp.judge_run(skill, [image / 255 for image in images]).reason


def test_a_verdict_is_true_only_for_a_success(skill):
    images = pictures.images(20)
    assert [bool(rp.judge_run(skill, run)) for run in (images, images[:3], [None])] == [True, False, False]


def test_a_hidden_target_silences_no_other_and_wrong_units_are_counted(models, reaches):
    track, targets = reaches[64].track, {target.label: target.pose for target in reaches[64].targets}
    wanted = rp.Predictor(models(), reaches[64].targets).feed(track.times, track.poses)
    assert (
        wanted and rp.Predictor(models(), targets | {"hidden": [np.nan] * 3}).feed(track.times, track.poses) == wanted
    )
    predictor = rp.Predictor(models())
    assert predictor.feed([], []) == predictor.feed(1000 * track.times, track.poses) == []
    assert "in seconds" in predictor.dropped.most_common(1)[0][0]


def test_wrong_kinds_of_arguments_are_named(tmp_path, models, skill, reaches):
    runs, trial = rp.read_runs(RELEASED / "runs" / "cube_001"), reaches[0]
    flat = replace(trial, track=rp.Track(trial.track.times, trial.track.poses[:, :3]))
    for call, words in (
        (lambda: rp.Predictor("model.yaml"), "load_intent_model"),
        (lambda: rp.Predictor(models(), [replace(trial.target, frame="tag")]), "follows a TF frame"),
        (lambda: rp.judge_run("skill.yaml", runs[0]), "load_skill"),
        (lambda: rp.judge_run(skill, runs), "an image for each keyframe"),
        (lambda: rp.learn_skill([runs]), "a list of Run"),
        (lambda: rp.learn_skill(runs, "scene.yaml"), "read_scene"),
        (lambda: rp.train_intent("reaches"), "read_reach_data"),
        (lambda: rp.train_intent(rp.ReachData([flat], trial.targets)), r"\(N, 7\) poses"),
        (lambda: rp.train_intent(rp.ReachData([replace(trial, label="jar")], trial.targets)), "'jar' is not among"),
        (lambda: rp.save_skill(tmp_path / "model.yaml", models()), "a Skill"),
        (lambda: rp.save_intent_model(tmp_path / "skill.yaml", skill), "an IntentModel"),
    ):
        with pytest.raises(rp.InputError, match=words):
            call()
    assert not list(tmp_path.iterdir())


def test_training_warns_of_a_wrong_label(reaches):
    trials = [replace(reaches[0], label=reaches[1].label), *reaches[1:32]]
    with pytest.warns(UserWarning, match="left out"):
        model = rp.train_intent(rp.ReachData(trials, reaches[0].targets, "base"), rp.TrainOptions("recursive"))
    assert (model.frame, model.support.reaches) == ("base", 31)


@dataclass(frozen=True, eq=False)
class DarkestGreen(Perception):
    """Another way of seeing, written against the interface alone: the object is what has least green."""

    method, with_appearance = "darkest", False
    view: View
    size: float

    @property
    def sizes(self):
        return {"cube": self.size}

    def tracker(self):
        return self

    def see(self, image):
        if (points := cv2.findNonZero((image[..., 1] < 45).astype(np.uint8))) is None:
            return [None]
        points = points.reshape(-1, 2)
        return [Sighting(points.mean(0), len(points) ** 0.5, cv2.convexHull(points), np.zeros(2))]

    @staticmethod
    def learn(runs):
        return DarkestGreen(learn_view(working_size(runs[0][0]), [image for run in runs for image in run]), 29.0)


def test_another_perception_needs_only_the_interface(tmp_path):
    def run(seed):
        return [pictures.picture(place, clutter=False) for place in (*pictures.way(seed)[0][:3], (370, 250))]

    rp.save_skill(tmp_path / "cube.yaml", rp.learn_skill([rp.Run.from_images(run(i)) for i in range(4)], DarkestGreen))
    with pytest.raises(rp.InputError, match=r"'darkest' of objects\.perception is not one of hue"):
        rp.load_skill(tmp_path / "cube.yaml")
    methods.METHODS.append(DarkestGreen)
    try:
        skill = rp.load_skill(tmp_path / "cube.yaml")
    finally:
        methods.METHODS.pop()
    assert [rp.judge_run(skill, images).verdict for images in (run(9), run(9)[:3])] == ["success", "failure"]


def left_to_defaults(value, document, where=""):
    """The numbers in a loaded model that its document does not hold."""
    for spec in fields(value) if is_dataclass(value) else ():
        item = getattr(value, spec.name)
        if spec.name in document:
            yield from left_to_defaults(item, document[spec.name], f"{where}.{spec.name}")
        elif item not in (None, "", [], ()):
            yield f"{where}.{spec.name}"


@pytest.mark.parametrize(
    ("name", "migrate", "load"),
    [
        ("filter", intent_model_to_2, rp.load_intent_model),
        ("recursive", intent_model_to_2, rp.load_intent_model),
        ("cube", skill_to_2, rp.load_skill),
    ],
)
def test_retuning_a_default_cannot_change_a_released_model(name, migrate, load):
    migrate(document := read_yaml(RELEASED / f"{name}.yaml"))
    assert list(left_to_defaults(load(RELEASED / f"{name}.yaml"), document)) == []


@pytest.mark.parametrize(
    ("path", "value"),
    [("filter.recursion.per_length", 1), ("filter.cues.jump", 0.001), ("task.approach_share", 0.7)],
)
def test_a_model_decides_by_the_constants_that_it_holds(tmp_path, models, reaches, path, value):
    rp.save_intent_model(file := tmp_path / "model.yaml", models())
    part = document = yaml.safe_load(file.read_text())
    *sections, key = path.split(".")
    for section in sections:
        part = part[section]
    part[key] = value
    file.write_text(yaml.safe_dump(document, explicit_end=True))
    track = reaches[64].track
    before, after = (rp.Predictor(m).feed(track.times, track.poses) for m in (models(), rp.load_intent_model(file)))
    assert before and [event[:4] for event in before] != [event[:4] for event in after]


def test_the_example_of_alarms(tmp_path, reaches):
    write_reach_data(tmp_path / "reaches", rp.ReachData(reaches[:33], reaches[0].targets))
    assert f"alarm {reaches[32].label}" in python(EXAMPLES / "alarms_from_array.py", tmp_path / "reaches")


def test_the_example_of_blending():
    lines = python(EXAMPLES / "blend_by_belief.py", RELEASED / "filter.yaml", RELEASED / "reaches/trials/0000.csv")
    helped = [int(line.split()[-2]) for line in lines.splitlines()]
    assert helped[0] < 50 and max(helped) > 100
