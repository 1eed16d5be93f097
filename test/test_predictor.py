"""What holds for a predictor whatever its input looks like."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import InputError
from robonaut_predict.core.rates import interval
from robonaut_predict.intent.data.trials import Track, folds
from robonaut_predict.intent.methods.features import fit_features
from robonaut_predict.intent.methods.paper import ViterbiRule
from robonaut_predict.intent.options import RECALLS, TrainOptions
from robonaut_predict.intent.predictor import Predictor
from robonaut_predict.intent.training.thresholds import threshold_for
from robonaut_predict.intent.training.train import train

each_recall = pytest.mark.parametrize("recall", RECALLS)


def events(model, times, poses):
    return [(event.event, event.target, event.time) for event in Predictor(model).feed(times, poses)]


def first_alarm(model, times, poses):
    return events(model, times, poses)[0][1:]


@each_recall
def test_a_new_operator_gets_right_alarms(models, reaches, recall):
    said = [
        [target for kind, target, _ in events(models(recall), t.track.times, t.track.poses) if kind == "alarm"]
        for t in reaches[64:]
    ]
    assert sum(set(found) == {trial.label} for found, trial in zip(said, reaches[64:])) >= (
        15 if recall == "filter" else 8
    )
    assert sum(bool(set(found) - {trial.label}) for found, trial in zip(said, reaches[64:])) <= 2


@each_recall
@settings(max_examples=8)
@given(st.integers(0, 15), st.lists(st.integers(0, 250), max_size=12))
def test_events_depend_neither_on_batching_nor_on_the_future(models, reaches, recall, number, cuts):
    track = reaches[64 + number].track
    whole, predictor, found = events(models(recall), track.times, track.poses), Predictor(models(recall)), []
    for rows in np.split(np.arange(len(track.times)), sorted(cuts)):
        found += [(e.event, e.target, e.time) for e in predictor.feed(track.times[rows], track.poses[rows])]
        assert not len(rows) or found == [event for event in whole if event[2] <= track.times[rows[-1]]]


@each_recall
def test_quaternion_signs_and_broken_samples_change_nothing(models, reaches, recall):
    track, rng = reaches[65].track, np.random.default_rng(0)
    poses = track.poses.copy()
    poses[:, 3:] *= rng.choice([-1, 1], (len(poses), 1))
    rows = np.arange(5, len(poses), 9)
    junk = np.tile(poses[0] + 5, (len(rows), 1))
    junk[0::4, 1], junk[1::4, 3:] = np.nan, 0
    stamps = track.times[rows] - np.resize([0.01, 0.01, 0.02, 0.1], len(rows))  # the last two: repeated, out of order
    stamps[2::4] = track.times[rows[2::4] - 1]
    predictor = Predictor(models(recall))
    found = predictor.feed(np.insert(track.times, rows, stamps), np.insert(poses, rows, junk, 0))
    assert [(e.event, e.target, e.time) for e in found] == events(models(recall), track.times, track.poses)
    assert sum(predictor.dropped.values()) == len(rows)


@pytest.mark.parametrize("rate", [20, 1000])
def test_any_rate_gives_the_same_alarm(models, reaches, rate):
    for trial in reaches[64:68]:
        track = trial.track
        times = np.arange(0, track.duration, 1 / rate)
        poses = np.column_stack([np.interp(times, track.times, column) for column in track.poses.T])
        target, time = first_alarm(models(), track.times, track.poses)
        assert first_alarm(models(), times, poses) == (
            target,
            pytest.approx(time, abs=models().task.step + 1 / rate + 0.021),
        )


def test_gaps_and_glitches_raise_no_wrong_alarm(models, reaches):
    trial = reaches[64]
    wrong = next(target for target in trial.targets if target.label != trial.label)
    for at in range(3, len(trial.track.times) - 30, 11):
        glitched = trial.track.poses.copy()
        glitched[at] = wrong.pose
        kept = np.r_[:at, at + 20 : len(glitched)]
        for times, poses in ((trial.track.times, glitched), (trial.track.times[kept], trial.track.poses[kept])):
            assert {target for _, target, _ in events(models(), times, poses)} == {trial.label}


@each_recall
def test_a_second_loop_equals_the_first(models, reaches, recall):
    track = reaches[65].track
    once = events(models(recall), track.times, track.poses)
    twice = events(models(recall), np.tile(track.times, 2), np.tile(track.poses, (2, 1)))
    assert once and twice[: len(once)] == once == twice[-len(once) :]


@each_recall
def test_resting_raises_nothing_even_at_a_target(models, reaches, recall):
    for pose in (np.zeros(7) + geometry.IDENTITY, *reaches[0].track.poses[[0, -1]]):
        assert events(models(recall), np.arange(1500) / 50, np.tile(pose, (1500, 1))) == []


def test_memory_stays_flat(models, reaches):
    predictor, track, sizes = Predictor(models()), reaches[64].track, []
    poses = np.concatenate([track.poses, track.poses[::-1]])
    tracemalloc.start()
    for loop in range(150):
        predictor.feed((loop * len(poses) + np.arange(len(poses))) / 50, poses)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[50] < 20_000


@pytest.mark.parametrize("recall", ["filter", "viterbi"])
def test_another_order_and_another_frame_give_the_same_decisions(models, reaches, recall):
    frame = geometry.make_pose((3, -2, 1), (0, 0, 2.5) if recall == "filter" else (0.4, -1, 2.5))  # the filter knows up
    targets = [replace(target, pose=geometry.compose(frame, target.pose)) for target in reaches[0].targets]
    moved = [
        replace(t, targets=targets[::-1], track=Track(t.track.times, geometry.compose(frame, t.track.poses)))
        for t in reaches
    ]
    model = train(moved[:64][::-1], targets[::-1], TrainOptions(recall, 0.01 if recall == "filter" else 0.05))
    for here, there in zip(reaches[64:], moved[64:]):
        wanted = events(models(recall), here.track.times, here.track.poses)
        found = events(model, there.track.times, there.track.poses)
        if recall == "filter":  # its training magnifies rounding errors, so only one model is exact in both frames
            assert [event[:2] for event in found] == [event[:2] for event in wanted]
            found = events(replace(models(), targets=targets), there.track.times, there.track.poses)
        assert found == wanted


def test_yaw_may_cross_half_a_turn():
    def features(centre):
        poses = np.array([geometry.make_pose((0, y, 0), (0, 0, centre + y)) for y in np.linspace(-0.4, 0.4, 9)])
        return fit_features("y-yaw", True, poses, poses[:, None])(poses, poses[:, None])

    assert features(np.pi) == pytest.approx(features(0)) and features(0)[:, 1] == pytest.approx(np.linspace(0, 1, 9))


@pytest.mark.parametrize(
    ("names", "width"), [("position,orientation", 6), ("both", 4), ("raw-distance", 2), ("Y-Yaw", 2)]
)
def test_features_are_chosen_by_name(reaches, names, width):
    model = train(reaches[:32], reaches[0].targets, TrainOptions("viterbi", features=names))
    assert model.paper.hmm.means.shape == (2, 6, width)


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (2, {}, "2 reaches are too few"),
        (8, {"recall": "viterbi", "features": "colour"}, "choose from x, y"),
        (8, {"recall": "viterbi", "window": 100}, "longer than the reaches"),
    ],
)
def test_what_cannot_be_trained_is_explained(reaches, count, options, message):
    with pytest.raises(InputError, match=message):
        train(reaches[:count], reaches[0].targets, TrainOptions(**options))


def test_the_viterbi_rule_follows_the_papers_steps():
    likelihoods = np.array([[-9, -20], [-1, -8], [-1, -8], [-1, -8], [-9, 2], [-9, 2], [-1, 2.0]])
    evidence = ViterbiRule(np.array([0, 3]), -5, 2, 20).apply(likelihoods)[0]
    assert np.argwhere(evidence.score > 0).tolist() == [[3, 0]]  # above T_d for more than two steps running
    assert evidence.confidence[3, 0] == pytest.approx(10 / 20)


def test_thresholds_keep_their_budget_on_new_trials():
    rng = np.random.default_rng(0)
    fresh = rng.normal(size=100_000)
    rates = [(fresh > threshold_for(rng.normal(size=300), 0.01, -9)).mean() for _ in range(100)]
    assert 0.005 < np.mean(rates) < 0.015
    assert interval(0, 100) == (0, pytest.approx(0.0362, abs=1e-4))


def test_folds_split_by_operator_or_else_by_trial(reaches):
    groups, split_by = folds(reaches)
    assert split_by == "operator" and [len({trial.operator for trial in group}) for group in groups] == [1] * 5
    assert folds(reaches[:16])[1] == "trial"
