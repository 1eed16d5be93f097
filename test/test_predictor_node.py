"""`intent_predictor` as its own process."""

import csv
import json
import signal
from pathlib import Path

import drive
import numpy as np
import pytest

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseStamped, Transform, TransformStamped, Vector3
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from robonaut_predict.msg import IntentAlarm, IntentBelief, NamedPoses, TargetStates
from robonaut_predict.srv import SaveModel
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from robonaut_predict.core import geometry
from robonaut_predict.intent.data.trials import ReachData
from robonaut_predict.intent.options import RECALLS
from robonaut_predict.intent.predictor import Predictor
from robonaut_predict.intent.shift import Shift
from robonaut_predict.io.intent_model import load_intent_model, save_intent_model
from robonaut_predict.io.messages import seconds_of
from robonaut_predict.io.reach_data import read_reach_data, write_reach_data
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.io.tracks import read_track
from robonaut_predict.nodes.support import conversions, qos


@pytest.fixture
def model(tmp_path, models):
    save_intent_model(tmp_path / "model.yaml", models())
    return tmp_path / "model.yaml"


def play(ros, send, track, start, beliefs=None):
    """Many times faster than life, but never so far ahead that best effort would drop poses."""
    for i, (time, pose) in enumerate(zip(track.times, track.poses)):
        send(start + time, pose)
        if i % 40 == 39:
            ros.pause(0.012)
    if beliefs is not None:
        ros.until(lambda: beliefs and seconds_of(beliefs[-1].header.stamp) > start + track.times[-1] - 0.11)


def sender(ros):
    publisher = ros.speak(PoseStamped, "ee_pose", reliable=False)
    return lambda time, pose: publisher.publish(conversions.pose_stamped(pose, time, "world"))


def live_equals_offline(ros, cli, tmp_path, trials, recall):
    held = trials[-1].operator
    write_reach_data(tmp_path / "taught", ReachData([t for t in trials if t.operator != held], trials[0].targets))
    write_reach_data(tmp_path / "new", ReachData([t for t in trials if t.operator == held], trials[0].targets))
    assert cli("intent", "train", tmp_path / "taught", "-o", tmp_path / "m.yaml", "--recall", recall)[0] == 0
    with (tmp_path / "new" / "index.csv").open() as index:
        files = [tmp_path / "new" / row["file"] for row in csv.DictReader(index)]
    offline = [
        json.loads(line) for line in cli("intent", "predict", tmp_path / "m.yaml", *files, "--json")[1].splitlines()
    ]
    starts = {str(file): 1_700_000_000 + 100 * i for i, file in enumerate(files)}

    ros.start("intent_predictor", model=tmp_path / "m.yaml", rate=100, input_timeout=60)
    alarms, beliefs = ros.listen(IntentAlarm, "intent/alarm"), ros.listen(IntentBelief, "intent/belief")
    send = sender(ros)
    for file in files:
        play(ros, send, read_track(file), starts[str(file)], beliefs)
    ros.call("intent/reset")
    ros.pause(0.3)
    wanted = [
        (event["target"], pytest.approx(starts[event["source"]] + event["time"], abs=1e-6, rel=0))
        for event in offline
        if event["event"] == "alarm"
    ]
    assert wanted and [(a.target, seconds_of(a.header.stamp)) for a in alarms if a.event == IntentAlarm.ALARM] == wanted
    assert [alarm.event for alarm in alarms] == [IntentAlarm.ALARM, IntentAlarm.RETRACT] * len(wanted)


@pytest.mark.parametrize("recall", RECALLS)
def test_live_alarms_equal_offline_ones_on_simulated_tracks(ros, cli, tmp_path, reaches, recall):
    live_equals_offline(ros, cli, tmp_path, reaches[:72], recall)


@pytest.mark.parametrize("recall", RECALLS)
def test_live_alarms_equal_offline_ones_on_real_tracks(ros, cli, tmp_path, data, recall):
    live_equals_offline(ros, cli, tmp_path, read_reach_data(data / "reach" / "wpi_palm").trials, recall)


def link(time, parent, child, pose):
    message = conversions.pose(pose)
    return TransformStamped(
        header=conversions.header(time, parent),
        child_frame_id=child,
        transform=Transform(
            translation=Vector3(x=message.position.x, y=message.position.y, z=message.position.z),
            rotation=message.orientation,
        ),
    )


def test_hand_and_tags_by_tf_in_a_looped_replay(ros, tmp_path, model, models, reaches):
    trial, tool = reaches[64], geometry.make_pose((0, 0, 0.1), (0, 1, 0))
    (tmp_path / "targets.csv").write_text("label,x,y,z,frame\nhorizontal,0,0,0,horizontal\nvertical,0,0,0,vertical\n")
    ros.start(
        "intent_predictor",
        "/tf:=tf",
        "/tf_static:=tf_static",
        model=model,
        targets=tmp_path / "targets.csv",
        ee_frame="tool",
        fixed_frame="base",
        input_timeout=60,
    )
    alarms, health, tf = (
        ros.listen(IntentAlarm, "intent/alarm"),
        ros.health("intent_predictor"),
        ros.speak(TFMessage, "tf"),
    )
    ros.until(lambda: "no transform from 'base' to horizontal (TF frame horizontal)" in health()[0])
    ros.speak(TFMessage, "tf_static", qos=qos.LATCHED).publish(TFMessage(transforms=[link(0, "wrist", "tool", tool)]))
    ros.pause(0.3)
    for _ in range(2):
        tf.publish(TFMessage(transforms=[link(50, "base", target.label, target.pose) for target in trial.targets]))
        play(
            ros,
            lambda time, pose: tf.publish(
                TFMessage(transforms=[link(time, "base", "wrist", geometry.compose(pose, geometry.invert(tool)))])
            ),
            trial.track,
            50,
        )
    ros.until(lambda: len(alarms) == 3)
    wanted = Predictor(models()).feed(trial.track.times, trial.track.poses)[0]
    assert [(a.target, seconds_of(a.header.stamp)) for a in alarms[::2]] == [
        (wanted.target, pytest.approx(50 + wanted.time))
    ] * 2


def test_moving_targets_sim_time_and_zero_stamps(ros, model, reaches):
    ros.start(
        "intent_predictor", "/clock:=clock", model=model, use_sim_time=True, fixed_frame="world", input_timeout=60
    )
    alarms, send, clock = ros.listen(IntentAlarm, "intent/alarm"), sender(ros), ros.speak(Clock, "clock")
    moved = conversions.named_poses({"cup": reaches[64].target.pose}, 0, "world")
    moved.removed = [reaches[64].label]
    ros.speak(NamedPoses, "targets").publish(moved)
    for time, pose in zip(reaches[64].track.times[::3], reaches[64].track.poses[::3]):
        clock.publish(Clock(clock=conversions.header(500 + time).stamp))
        ros.pause(0.02)
        send(0, pose)
        ros.pause(0.02)
    ros.until(lambda: alarms)
    assert alarms[0].target == "cup" and 500 < seconds_of(alarms[0].header.stamp) < 510


def test_markers_silence_and_dropped_poses(ros, model, reaches):
    process = ros.start("intent_predictor", model=model, rate=15)
    frames, alarms = ros.listen(MarkerArray, "intent/markers"), ros.listen(IntentAlarm, "intent/alarm")
    health, send, beliefs = ros.health("intent_predictor"), sender(ros), ros.listen(IntentBelief, "intent/belief")
    ros.until(lambda: f"nothing on {ros.get_namespace()}/ee_pose yet" in health()[0])
    for time in (1, 2, 3):
        send(time, np.full(7, np.nan))
    play(ros, send, reaches[64].track, 10)
    ros.until(lambda: len(alarms) == 2)  # the poses have stopped, so the alarm falls
    play(ros, send, reaches[64].track.between(0, 0.6), 100)
    ros.until(lambda: seconds_of(beliefs[-1].header.stamp) > 100 and not any(beliefs[-1].probabilities))
    assert any(any(belief.probabilities) for belief in beliefs if seconds_of(belief.header.stamp) > 100)
    ros.until(lambda: health()[1].get("dropped poses that are not finite") == "3")
    ros.pause(1.2)
    assert ros.log(process).count("dropping poses that are not finite") == 1
    markers = [marker for frame in frames for marker in frame.markers]
    assert any(m.text.startswith("GRASP horizontal") for m in markers) and any("NO INPUT" in m.text for m in markers)
    assert any(m.ns == "alarm" and m.action == Marker.DELETE for m in markers)
    for marker in markers:
        assert marker.ns and marker.action != Marker.DELETEALL and marker.lifetime.sec > 0
        assert min(marker.scale.x, marker.scale.y, marker.scale.z) > 0 and np.isfinite(marker.pose.position.x)
        assert not marker.text or marker.scale.x < marker.scale.z
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0


@pytest.mark.parametrize(
    ("node", "parameters", "message"),
    [
        ("intent_predictor", {"false_alarm_rate": 5}, "false_alarm_rate is 5"),
        ("intent_predictor", {"model": "gone.yaml"}, "gone.yaml: No such file"),
        ("intent_predictor", {"rate": "fast"}, "rate is 'fast'"),
        ("skill_executor", {"workspace": []}, "workspace is required"),
        ("execution_monitor", {}, "'skills' is required"),
        ("handover", {}, "with a skill column"),
        ("handover", {"targets": Path(__file__).parents[1] / "config" / "targets.csv"}, "workspace is required"),
    ],
)
def test_bad_parameters_get_one_clear_line(ros, node, parameters, message):
    process = ros.start(node, ready=False, **parameters)
    assert process.wait(60) == 2 and message in ros.log(process)


def test_the_shipped_model_adapts_live_as_it_does_offline(ros, tmp_path):
    (tmp_path / "targets.csv").write_text(targets_csv(drive.TARGETS))
    ros.start("intent_predictor", targets=tmp_path / "targets.csv", rate=100, input_timeout=60)
    alarms, beliefs = ros.listen(IntentAlarm, "intent/alarm"), ros.listen(IntentBelief, "intent/belief")
    poses, fingers, words = (
        ros.speak(kind, topic)
        for kind, topic in ((PoseStamped, "ee_pose"), (JointState, "gripper"), (TargetStates, "target_states"))
    )
    assert not beliefs[-1].valid
    track = drive.Drive().fetch(*["left", "right"] * 4).go("middle").grip(0.5).go("bin").track()
    openings = dict(zip(track.times + 100, track.gripper))

    def send(time, pose):
        fingers.publish(JointState(name=["finger"], position=[0.04 * openings[time]]))
        poses.publish(conversions.pose_stamped(pose, time, "world"))
        if openings[time] not in (0.5, 1):  # two topics, which one poll could part
            ros.pause(0.002)

    words.publish(TargetStates(names=["left"], priors=[3.0]))
    ros.pause(0.1)
    play(ros, send, track, 100, beliefs)
    (shift := Shift(load_intent_model("default"), drive.TARGETS)).set_task({"left": 3})
    offline = [(alarm.target, pytest.approx(alarm.time + 100, abs=1e-6)) for alarm in drive.alarms(shift.feed(track))]
    assert len(offline) == 10 and [(a.target, seconds_of(a.header.stamp)) for a in alarms[::2]] == offline
    last = beliefs[-1]
    assert last.valid and last.holding and last.targets == ["bin"] and last.grasps[0].position.y == -0.45
    assert all(alarm.needs_confirmation for alarm in alarms)

    def ask(kind, name, **request):
        client = ros.create_client(kind, name)
        ros.until(client.service_is_ready)
        ros.until((future := client.call_async(kind.Request(**request))).done)
        return future.result()

    saved = str(tmp_path / "adapted.yaml")
    assert "9 grasps" in ask(SaveModel, "intent/save", path=saved).message and load_intent_model(saved).habits
    assert "already exists" in ask(SaveModel, "intent/save", path=saved).message
    assert ask(Trigger, "intent/forget").message == "forgot 9 grasps"
    values = [Parameter("false_alarm_rate", value=rate).to_parameter_msg() for rate in (0.05, 7.0)]
    results = ask(SetParameters, "intent_predictor/set_parameters", parameters=values).results
    assert [result.successful for result in results] == [True, False] and "0.5" in results[1].reason
