"""The two ends of `link`, each started in its own network namespace."""

import sys
import time
from pathlib import Path

import bench
import numpy as np
from geometry_msgs.msg import PoseStamped
from robonaut_predict.msg import ControlState, IntentAlarm
from robonaut_predict.srv import Confirm

from robonaut_predict.core import geometry
from robonaut_predict.io.targets import read_targets
from robonaut_predict.nodes.support import conversions, qos
from robonaut_predict.nodes.support.client import ros
from robonaut_predict.sim.scene import WORKSPACE
from robonaut_predict.sim.tabletop import HOME

from .link import SEED

PARTITION = 8.0


def robot(node, work):
    shared = {"use_sim_time": True, "skills": work / "close_box.yaml", "input_timeout": 2.0}
    node.start("simulator", seed=SEED)
    node.start("execution_monitor", failed_runs="", **shared)
    node.start("skill_executor", workspace=list(WORKSPACE), **shared)
    node.start(
        "handover",
        workspace=list(WORKSPACE),
        targets=work / "targets.csv",
        offer_timeout=30,
        operator_timeout=2.5,
        **shared,
    )
    node.wait((work / "over").exists, 900)


def station(node, work):
    node.start("intent_predictor", "ee_pose:=operator/pose", "targets:=unused", model=work / "intent.yaml")
    box, red = (target.pose for target in read_targets(work / "targets.csv"))
    hand, states = [HOME], []
    poses = node.create_publisher(PoseStamped, "operator/pose", qos.STATE)
    node.create_timer(0.02, lambda: poses.publish(conversions.pose_stamped(hand[0], time.time(), "world")))
    node.create_subscription(ControlState, "handover/state", states.append, qos.EVENTS)

    def move(goal):
        start, begun = hand[0], time.monotonic()
        while (share := (time.monotonic() - begun) / 2.5) < 1:
            hand[0] = geometry.blend(start, goal, 0.5 - 0.5 * np.cos(np.pi * share))
            node.pause(0.01)
        node.pause(0.5)

    def clutch():
        while not node.ask("handover/clutch", timeout=120).success:
            node.pause(1)

    def offer():
        """An alarm that the link lost is too old when it is sent again, so the operator reaches once more."""
        for _ in range(4):
            move(box)
            if node.wait(lambda: states and states[-1].offer_id and states[-1].target == "box", 6):
                return states[-1].offer_id
            print(f"no offer: {states[-1].message}")
            if states[-1].driver == ControlState.HOLD:
                clutch()
            move(HOME)
        raise AssertionError("no offer came")

    clutch()
    old = offer()
    confirm = node.create_client(Confirm, "handover/confirm")
    node.until(confirm.service_is_ready)
    (work / "cut").touch()
    late, cut = confirm.call_async(Confirm.Request(offer_id=old)), time.monotonic()
    move(red)
    node.pause(PARTITION - (time.monotonic() - cut))
    states.clear()
    (work / "cut").unlink()
    node.until(lambda: states)
    print(
        f"after a partition of {PARTITION:g} s the robot was heard again in {time.monotonic() - cut - PARTITION:.1f} s"
    )
    node.wait(late.done, 20)
    node.pause(3)
    assert {(state.driver, state.offer_id) for state in states[-3:]} == {(ControlState.HOLD, "")}
    assert ControlState.EXECUTOR not in {state.driver for state in states} and not (
        late.done() and late.result().success
    )
    print(
        f"the old alarm and confirmation started nothing: {late.result().message if late.done() else 'never delivered'}"
    )

    move(box)
    clutch()
    move(HOME)
    node.call("handover/confirm", Confirm, offer_id=offer())
    node.until(lambda: states[-1].driver == ControlState.HOLD)
    assert states[-1].message.startswith("success"), states[-1].message
    print("after a re-clutch, a new offer ran to success")


if __name__ == "__main__":
    side, folder = sys.argv[1], Path(sys.argv[2])
    bench.PATIENCE = 120
    (folder / side).mkdir()
    with ros(), (folder / f"{side}.alarms").open("w") as log:
        made = bench.Bench(folder / side, "/link")
        made.create_subscription(IntentAlarm, "intent/alarm", lambda alarm: print(alarm, file=log), qos.EVENTS)
        try:
            {"robot": robot, "station": station}[side](made, folder)
        finally:
            made.finish()
