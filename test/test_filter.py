"""The default recall on uncut streams and among changing targets."""

from dataclasses import replace

import numpy as np
import pytest

from robonaut_predict.core import geometry
from robonaut_predict.core.options import WorldSettings
from robonaut_predict.core.targets import Target
from robonaut_predict.intent.data.trials import Track
from robonaut_predict.intent.options import TrainOptions
from robonaut_predict.intent.predictor import Predictor
from robonaut_predict.intent.session import Session, predict_track
from robonaut_predict.intent.training.train import train
from robonaut_predict.sim.operator import HANDRAILS, HOME, Operator, simulate_reaches

LEFT, RIGHT = (target.pose for target in HANDRAILS)


def journey(*stops, seed=3):
    """A track from home through (pose, share of the way) stops, with a rest at each."""
    rng = np.random.default_rng(seed)
    operator = Operator.draw(rng, delayed=False)
    poses = operator.rest(HOME, 1, rng)
    for goal, share in stops:
        poses = np.concatenate([poses, operator.move(poses[-1], goal, rng, share)])
        poses = np.concatenate([poses, operator.rest(poses[-1], 3 if share == 1 else 0.1, rng)])
    return operator.track(poses, rng)


def story(predictor, track):
    return [f"{event.event} {event.target}" for event in predictor.feed(track.times, track.poses)]


def test_it_rearms_after_a_grasp_and_leaving_is_no_reach(models):
    assert story(Predictor(models()), journey((LEFT, 1), (HOME, 1), (LEFT, 1), (HOME, 1), (RIGHT, 1))) == [
        "alarm horizontal",
        "retract horizontal",
        "alarm horizontal",
        "retract horizontal",
        "alarm vertical",
    ]


def test_a_change_of_mind_retracts(models):
    assert story(Predictor(models()), journey((LEFT, 0.85), (RIGHT, 1))) == [
        "alarm horizontal",
        "retract horizontal",
        "alarm vertical",
    ]


def test_a_target_never_trained_on_works(models):
    new = geometry.make_pose((0.6, -0.3, 0.2), (0.4, 0, 0))
    assert story(Predictor(models(), {"horizontal": LEFT, "vertical": RIGHT, "new": new}), journey((new, 1))) == [
        "alarm new"
    ]


def test_targets_come_and_go(models):
    predictor, track = Predictor(models(), {}), journey((LEFT, 1))
    assert story(predictor, track.between(0, 0.5)) == []
    predictor.set_targets({"vertical": RIGHT, "horizontal": LEFT})
    assert story(predictor, track.between(0.51, track.duration - 1)) == ["alarm horizontal"]
    assert predictor.set_targets({"horizontal": LEFT, "a new one": HOME}) == [] and predictor.alarm == "horizontal"
    assert [event.event for event in predictor.set_targets({"vertical": RIGHT})] == ["retract"]


def test_the_wrist_alone_tells_two_handrails_at_one_place_apart():
    rails = [
        Target("flat", geometry.make_pose((0.6, 0, 0.3))),
        Target("upright", geometry.make_pose((0.6, 0, 0.3), (1.57, 0, 0))),
    ]
    home = geometry.make_pose(HOME[:3], (0.8, 0, 0))
    trials = simulate_reaches(4, 6, 0, rails, home, delayed=False)
    bare = [
        replace(target, pose=np.r_[target.pose[:3], [np.nan] * 4]) for target in rails
    ]  # the wrist's turn is learned
    model = train([replace(trial, targets=bare) for trial in trials[:36]], bare, TrainOptions())
    assert all(story(Predictor(model), trial.track) == [f"alarm {trial.label}"] for trial in trials[36:])


def test_the_offset_from_a_tag_to_its_grasp_is_learned(reaches):
    offset = geometry.make_pose((0, 0.05, 0.1), (0, 1, 0))
    tags = [replace(target, pose=geometry.compose(target.pose, geometry.invert(offset))) for target in HANDRAILS]
    task = train([replace(trial, targets=tags) for trial in reaches[:32]], tags, TrainOptions("recursive")).task
    assert geometry.distance(task.usual_offset, offset) < 0.005 and geometry.angle(task.usual_offset, offset) < 0.05


def test_carrying_is_not_reaching(models):
    track = journey((LEFT, 1), (HOME, 1), (RIGHT, 1))
    grasp = np.flatnonzero(geometry.distance(track.poses, LEFT) < 0.01)[0] + 50
    gripped = Track(track.times, track.poses, np.where(np.arange(len(track.times)) < grasp, 1, 0.4))
    assert [e.target for e in predict_track(Session(models(), WorldSettings()), gripped)] == ["horizontal"] * 2

    session = Session(models(), WorldSettings(fixed_frame="world"))  # no gripper: the tag travels with the hand
    for i, (time, pose) in enumerate(zip(track.times, track.poses)):
        session.world.pose(time + 1, 0, "", pose)
        session.changed(session.world.named_poses("", {"horizontal": LEFT if i < grasp else pose}))
    assert [event.target for event in session.events()] == ["horizontal"] * 2


def test_alarms_carry_a_confidence_and_a_time_to_grasp(models, reaches):
    alarms = [(Predictor(models()).feed(t.track.times, t.track.poses)[0], t.track.duration) for t in reaches[64:]]
    assert all(0.5 < alarm.confidence <= 1 for alarm, _ in alarms)
    assert np.median([alarm.time_to_grasp / (end - alarm.time) for alarm, end in alarms]) == pytest.approx(1, abs=0.5)
