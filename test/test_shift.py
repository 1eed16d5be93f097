"""The shipped model through whole tasks: picking and placing, a task program's word, gaze, and adapting."""

from dataclasses import replace

import numpy as np
import pytest
from drive import HOME, PICKS, PLACES, TARGETS, Drive, alarms, said
from hypothesis import given, settings
from hypothesis import strategies as st

import robonaut_predict as rp
from robonaut_predict.core import geometry
from robonaut_predict.core.world import Readings
from robonaut_predict.intent.habits import Habits
from robonaut_predict.intent.methods.memory import CueConstants, Memory
from robonaut_predict.intent.methods.scorer import Scorer
from robonaut_predict.intent.session import Session
from robonaut_predict.intent.training import network
from robonaut_predict.intent.training.thresholds import fit_tail
from robonaut_predict.sim.devices import Device, Style
from robonaut_predict.sim.pretraining import pretrain
from robonaut_predict.sim.rigs import Rig
from robonaut_predict.sim.work import simulate_work

DEFAULT = rp.load_intent_model("default")
ORDER = ["left", "right", "middle"]


def run(track, targets=PICKS, model=DEFAULT, **options):
    return rp.Shift(model, targets, rp.PredictOptions(**options)).feed(track)


@pytest.mark.parametrize("device", Device)
def test_the_shipped_model_serves_rigs_and_operators_that_it_never_saw(device):
    outcomes = []
    for seed in range(30):
        rng = np.random.default_rng(50_000 + seed)
        rig = Rig.draw(rng)
        work = simulate_work(rig, Style.draw(rng, device), [len(rig.places) - 1], rng)
        meant = {rig.targets[k].label for k in work.truth if k >= 0}
        found = set(said(run(work.track, rig.targets)))
        outcomes.append((rig.targets[-1].label in found, bool(found - meant)))
    right, false = np.sum(outcomes, 0)
    assert right >= 24 and false <= 2


@pytest.mark.parametrize(("scale", "seconds"), [(0.4, 1.5), (1, 0.7), (1, 15), (2, 3)])
def test_it_finds_the_scale_and_the_pace(scale, seconds):
    track = (drive := Drive(seconds).fetch(*ORDER)).track()
    size = np.r_[[scale] * 3, [1] * 4]
    found = alarms(run(replace(track, poses=track.poses * size), [replace(t, pose=t.pose * size) for t in PICKS]))
    assert [alarm.target for alarm in found] == ORDER
    assert all(alarm.time < mark - 0.3 for alarm, mark in zip(found, drive.marks))


def test_the_time_to_grasp_follows_the_pace():
    quick, slow = (alarms(run(Drive(seconds).go("left").track()))[0].time_to_grasp for seconds in (1.5, 9))
    assert 3 * quick < slow < 9
    drive = Drive().fetch(*ORDER * 3)
    assert alarms(events := run(drive.track()))[-1].time_to_grasp == pytest.approx(leads(events, drive)[-1], rel=0.3)


def test_a_pause_of_ten_seconds_keeps_the_belief_and_the_alarm():
    shift, track = rp.Shift(DEFAULT, PICKS), Drive().go("left", (0, 0, 0.06)).rest(10).track()
    assert [event.event for event in shift.feed(track)] == ["alarm"]
    assert shift.predictor.alarm == "left" and shift.predictor.belief[0] > 0.7


def test_an_alarm_falls_when_the_hand_gives_up():
    drive = Drive(4).go("left", share=0.8).go("home")
    events = run(drive.rest(20).track(), PICKS[:2])
    assert [event.event for event in events] == ["alarm", "retract"] and events[1].time < drive.now - 21


def test_one_axis_at_a_time():
    drive = Drive()
    for goal in ((0.55, 0, 0.35), (0.55, -0.22, 0.35), PLACES["right"]):
        drive.go("home", np.array(goal) - HOME).rest(1)
    assert said(found := run(drive.track())) == ["right"] and found[0].time < drive.now - 1.3


def test_a_hand_that_stays_at_one_target_gets_its_alarm_at_any_threshold():
    deaf, track = replace(DEFAULT, threshold=99), Drive().go("left").rest(3).track()
    assert said(run(track, model=deaf)) == ["left"]
    twin = replace(PICKS[0], label="twin", pose=PICKS[0].pose + 0.005)
    assert said(run(track, [*PICKS, twin], deaf)) == said(run(Drive().go("left").go("home").track(), model=deaf)) == []


def test_the_false_alarm_rate_changes_without_training(models):
    track = Drive().go("left").track()
    times = [alarms(run(track, false_alarm_rate=rate))[0].time for rate in (0.2, None, 0.002)]
    assert times[0] < times[1] < times[2]
    with pytest.raises(rp.InputError, match="must be a number from"):
        rp.Predictor(DEFAULT).false_alarm_rate = 2
    with pytest.raises(rp.InputError, match="keeps the false-alarm rate"):
        rp.Predictor(models("viterbi"), false_alarm_rate=0.2)


def test_one_odd_trial_does_not_set_the_threshold():
    rng = np.random.default_rng(0)
    samples = rng.exponential(0.7, (200, 150))
    thresholds = np.array([fit_tail(peaks, 0.01).threshold for peaks in samples])
    assert 0.007 < np.exp(-thresholds / 0.7).mean() < 0.016
    assert np.mean([fit_tail(np.append(peaks, 30), 0.01).threshold for peaks in samples] - thresholds) < 0.35


def test_places_are_predicted_while_something_is_held_and_picks_while_not():
    drive = Drive().go("bin").rest(2).go("home").go("left").grip(0.5).go("middle").go("bin").grip(1).go("right")
    assert said(run(drive.track(), TARGETS)) == ["left", "bin", "right"]


@pytest.mark.parametrize(("share", "shaped"), [(0.3, 0.6), (0.8, 0.6), (0.87, 0.6), (0.95, 0.9)])
def test_pre_shaping_is_no_grasp(share, shaped):
    drive, shift = Drive().go("left", share=share).grip(shaped).go("left").rest(0.3), rp.Shift(DEFAULT, PICKS)
    shift.feed(drive.track())
    assert not shift.holding and shift.predictor.alarm == "left"
    now = drive.now
    assert said(shift.feed(drive.grip(0.4).go("right").rest(2).track().between(now + 0.01, 99))) == [] and shift.holding


def test_fingers_that_meet_hold_nothing_unless_the_gripper_only_says_open_or_closed():
    track = Drive().go("left").grip(0).go("bin").rest(2).track()
    assert said((shift := rp.Shift(DEFAULT, TARGETS)).feed(track)) == ["left"] and not shift.holding
    assert said((shift := rp.Shift(DEFAULT, TARGETS)).feed(replace(track, gripper=track.gripper.round()))) == [
        "left",
        "bin",
    ]
    assert shift.holding and shift.learned == 1


def test_a_wide_object_is_held_once_the_hand_leaves_with_it():
    assert said(run(Drive().go("left").grip(0.9).go("right").rest(2).track())) == ["left"]


def test_priors_and_done():
    def first(priors, done=()):
        (shift := rp.Shift(DEFAULT, PICKS)).set_task(priors, done)
        return [alarm.time for alarm in alarms(shift.feed(Drive().go("middle").rest(2).track()))]

    assert first({"middle": 10}) < first({}) < first({"middle": 0.1})
    assert first({"left": 1000}) < [2]
    assert first({}, ["middle"]) == first({"middle": 0}) == []
    with pytest.raises(rp.InputError, match="not negative"):
        first({"left": -1})


def test_a_reach_for_a_done_target_raises_no_alarm_for_the_one_that_is_left_and_done_retracts():
    (shift := rp.Shift(DEFAULT, PICKS)).set_task({}, ["left", "middle"])
    track = (drive := Drive().fetch("middle", "left").go("right").rest(1)).track()
    assert said(shift.feed(track.between(0, drive.now - 0.5))) == ["right"]
    shift.set_task({}, ORDER)
    assert [event.event for event in shift.feed(track.between(drive.now - 0.49, 99))] == ["retract"]


def play(track, seen, word=None):
    """`seen(time)` gives the tags in sight."""
    session = Session(DEFAULT, rp.WorldSettings(fixed_frame="world"))
    if word:
        session.world.targets.describe(*word)
    for i, (time, pose) in enumerate(zip(track.times + 1, track.poses)):
        session.world.pose(time, time, "", pose)
        if i % 5 == 0:
            session.changed(session.world.named_poses("", seen(time), time))
    return said(session.events())


def test_done_sticks_while_the_tag_is_still_seen():
    track, tags = Drive().go("left").go("home").go("right").track(), {t.label: t.pose for t in PICKS}
    assert play(track, lambda _: tags, (["left"], [], [], [True])) == ["right"]


def test_a_tag_that_vanished_makes_way_for_the_object_in_its_place():
    track, (left, middle, _) = Drive().rest(6).go("left").rest(1).track(), (target.pose for target in PICKS)
    assert play(track, lambda t: {"old": left, "new": middle} if t < 2 else {"new": left + 0.01}) == ["new"]
    assert play(track, lambda t: {"hidden": left, "other": middle} if t < 2 else {"other": middle}) == ["hidden"]


def looking(drive, order, error=1.0):
    """With a gaze at each target during its reach, which overshoots sideways by the factor `error`."""
    track, eye = drive.track(), np.array([-0.4, 0, 0.9])
    points = track.poses[:, :3].copy()
    for name, mark in zip(order, drive.marks):
        points[(track.times > mark - 2) & (track.times < mark + 0.2)] = PLACES[name]
    return replace(track, gaze=np.c_[np.tile(eye, (len(points), 1)), geometry.unit((points - eye) * (1, error, 1))])


def leads(events, drive):
    return np.array([mark - alarm.time for alarm, mark in zip(alarms(events), drive.marks, strict=True)])


def test_gaze_brings_alarms_forward_and_its_dropouts_do_no_harm():
    drive = Drive().fetch(*ORDER)
    track, blind = looking(drive, ORDER), leads(run(drive.track(), adapt=False), drive)
    assert (leads(run(track, adapt=False), drive) - blind).mean() > 0.1
    lost = np.where((np.arange(len(track.times)) // 7 % 2 == 0)[:, None], np.nan, track.gaze)
    for gaze in (lost, track.gaze * np.nan, track.gaze * 0):
        assert (leads(run(replace(track, gaze=gaze), adapt=False), drive) > blind - 0.1).all()


def test_the_error_of_a_gaze_tracker_is_learned():
    shift = rp.Shift(DEFAULT, PICKS)
    shift.feed(looking(Drive().fetch(*ORDER * 3), ORDER * 3, error=1.3))
    assert shift.predictor.model.filter.gaze_map[1, 1] == pytest.approx(1 / 1.3, abs=0.08)


def test_a_reading_holds_until_it_is_too_old_however_the_poses_are_batched():
    times = np.arange(10) / 10
    for cut in range(10):
        readings, taken = Readings(0.25), []
        for first, batch in ((0, times[:cut]), (cut, times[cut:])):
            for row in (row for row in (2, 8) if first <= row < first + len(batch)):
                readings.note(row - first, float(row))
            values = readings.take(batch)
            taken += [0] * len(batch) if values is None else np.nan_to_num(values).tolist()
        assert taken == [0, 0, 2, 2, 2, 0, 0, 0, 8, 8]


@pytest.mark.parametrize("gripper", [True, False])
def test_it_learns_the_order_and_where_each_object_is_grasped(gripper):
    drive, shift = Drive().fetch(*ORDER * 6, offset=(0, 0, 0.03)), rp.Shift(DEFAULT, PICKS)
    gained = leads(shift.feed(drive.track(gripper)), drive) - leads(run(drive.track(gripper), adapt=False), drive)
    assert shift.learned == 18 and gained[0] == 0 and gained[-6:].mean() > 0.05
    assert shift.predictor.model.task.grasp_offsets["left"][:3] == pytest.approx((0, 0, 0.03), abs=0.012)


def test_an_order_that_stops_holding_raises_no_false_alarm():
    order = ORDER * 6 + ["middle", "right", "left", "left", "middle", "middle"]
    assert said(run(Drive().fetch(*order).track())) == order
    habits = Habits()
    for _ in range(10):
        habits = habits.after("left", ORDER, "right")
    assert habits.weights("left", ORDER, 0.8)["right"] == pytest.approx(np.exp(0.8))
    broken = habits.after("left", ORDER, "middle").after("left", ORDER, "left")
    assert broken.weights("left", ORDER, 0.8)["right"] < 1.05


def test_empty_grasps_and_the_executors_teach_nothing():
    shift = rp.Shift(DEFAULT, PICKS)
    assert said(shift.feed(Drive().fetch(*ORDER, opening=0).track())) == ORDER and shift.predictor.model is DEFAULT
    shift, track = rp.Shift(DEFAULT, PICKS), (drive := Drive().fetch("left", "right")).track()
    for start, end in ((0, 1.5), (1.51, 2), (2.01, 99)):
        shift.driven = start == 1.51
        shift.feed(track.between(start, end))
    assert drive.marks[0] > 2 and list(shift.predictor.model.task.grasp_offsets) == ["right"]


def test_adapting_is_bounded_and_can_be_saved_or_forgotten(tmp_path):
    shift, drive = rp.Shift(DEFAULT, PICKS), Drive(0.8)
    for step in range(40):  # the grasps creep away from the target
        drive.fetch("left", offset=(0, 0.006 * step, 0))
    shift.feed(drive.track())
    adapted, limit = shift.predictor.model, DEFAULT.adaptation.max_shift * shift.predictor.task.length
    assert 0.03 < geometry.norm(adapted.task.grasp_offsets["left"][:3]) < limit + 1e-9
    rp.save_intent_model(tmp_path / "adapted.yaml", adapted)
    track = Drive().fetch(*ORDER).track()
    kept, loaded, fresh = (
        run(track, model=m) for m in (adapted, rp.load_intent_model(tmp_path / "adapted.yaml"), DEFAULT)
    )
    assert [event[:4] for event in kept] == [event[:4] for event in loaded] != [event[:4] for event in fresh]
    shift.forget()
    assert shift.predictor.model is DEFAULT and not shift.learned


@settings(max_examples=10)
@given(st.booleans(), st.lists(st.integers(0, 1400), max_size=25))
def test_adapting_depends_neither_on_batching_nor_on_the_future(gripper, cuts):
    track = looking(Drive().fetch(*ORDER * 2), ORDER * 2, 1.2)
    track = track if gripper else replace(track, gripper=None)
    whole, shift, found = [event[:3] for event in run(track)], rp.Shift(DEFAULT, PICKS), []
    for rows in np.split(np.arange(len(track.times)), sorted(cuts)):
        found += [event[:3] for event in shift.feed(track.take(rows))]
        assert not len(rows) or found == [event for event in whole if event[1] <= track.times[rows[-1]]]
    assert shift.learned == 6


def test_the_second_loop_of_a_bag_equals_the_first():
    track, shift = Drive().fetch(*ORDER * 3).track(), rp.Shift(DEFAULT, PICKS)
    assert [event[:4] for event in shift.feed(track)] == [event[:4] for event in shift.feed(track)]


@given(st.integers(0, 2**31))
def test_the_start_of_each_reach_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    poses = np.c_[np.cumsum(rng.normal(0, 0.01, (60, 3)), 0), np.tile(geometry.IDENTITY[3:], (60, 1))]
    grasps, memory = np.c_[rng.normal(0, 0.3, (3, 3)), poses[:3, 3:]], Memory(CueConstants(retreat=1))
    found = np.concatenate(
        [memory.advance(DEFAULT.task, part, grasps).since_start for part in np.split(poses, [7, 31])]
    )
    distances = geometry.distance(poses[:, None], grasps)
    for t in range(60):  # with retreat at 1, a reach starts where the hand was farthest
        assert found[t] == pytest.approx(poses[t, :3] - poses[distances[: t + 1].argmax(0), :3], abs=1e-9)


def test_the_networks_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    examples = network.Examples(rng.normal(size=(6, 4)), np.array([1, 3, 2]), np.array([True, False, True]), None)
    layers = [rng.normal(size=shape) for shape in ((5, 3), (4, 2), (3, 1))]
    slopes = [np.zeros_like(layer) for layer in layers]
    network._backpropagate(layers, slopes, *examples[:3])

    def loss(number, at, change):
        moved = [layer.copy() for layer in layers]
        moved[number][at] += change
        return network.cross_entropy(Scorer(moved[:-1], moved[-1][:, 0]), examples) / 3

    for number, slope in enumerate(slopes):
        for at in np.ndindex(slope.shape):
            assert slope[at] == pytest.approx((loss(number, at, 1e-3) - loss(number, at, -1e-3)) / 2e-3, abs=1e-3)


def test_pretraining_is_reproducible_and_fits_the_shipped_weights():
    (first, *tail), (second, *again) = (pretrain(12, 4, network.Schedule(40, 32, 0.003, 0)) for _ in range(2))
    assert tail == again and (first.scorer.output == second.scorer.output).all()
    assert [layer.shape for layer in first.scorer.layers] == [layer.shape for layer in DEFAULT.filter.scorer.layers]
