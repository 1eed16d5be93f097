"""Drives the product's nodes, each in its own process, over real ROS 2."""

import signal
import subprocess
import time
import uuid
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import QoSProfile, ReliabilityPolicy

from robonaut_predict.nodes.support.client import Client

EXECUTABLES = Path(get_package_prefix("robonaut_predict")) / "lib" / "robonaut_predict"
PATIENCE = 60
DIRECT = (
    "executor/pose:=command_pose",
    *(
        f"executor/gripper_cmd/_action/{part}:=gripper_cmd/_action/{part}"
        for part in ("send_goal", "cancel_goal", "get_result", "feedback", "status")
    ),
)
"""Remaps the executor straight to the arm."""


class Bench(Client):
    def __init__(self, folder, namespace=""):
        super().__init__("test", namespace or "/t" + uuid.uuid4().hex[:8])
        self.folder, self.processes = folder, {}

    def start(self, name, *remaps, ready=True, **parameters):
        stem = self.folder / f"{name}_{len(self.processes)}"
        values = {key: str(value) if isinstance(value, Path) else value for key, value in parameters.items()}
        stem.with_suffix(".yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": values or {"unused": 0}}}))
        log = stem.with_suffix(".log")
        with log.open("w") as file:
            process = subprocess.Popen(
                [
                    EXECUTABLES / name,
                    "--ros-args",
                    "--params-file",
                    stem.with_suffix(".yaml"),
                    *(part for rule in (f"__ns:={self.get_namespace()}", *remaps) for part in ("-r", rule)),
                ],
                stdout=file,
                stderr=subprocess.STDOUT,
                cwd=self.folder,
            )
        self.processes[process] = log
        if ready:
            self.ready(process)
        return process

    def ready(self, *processes):
        for process in processes:
            self.until(lambda process=process: ": ready" in self.log(process) or process.poll() is not None)
            assert process.poll() is None, self.log(process)

    def log(self, process):
        return self.processes[process].read_text()

    def until(self, done, meanwhile=None):
        def step():
            if meanwhile:
                meanwhile()
            return done()

        assert self.wait(step, PATIENCE), "\n".join(log.read_text() for log in self.processes.values())

    def pause(self, seconds, meanwhile=None):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, meanwhile)

    def listen(self, kind, topic):
        """The list that the topic's messages go to, once its publisher is connected."""
        received = []
        subscription = self.create_subscription(kind, topic, received.append, 1000)
        self.until(lambda: self.count_publishers(subscription.topic_name))
        self.pause(0.2)
        return received

    def speak(self, kind, topic, reliable=True, listeners=1, qos=None):
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        publisher = self.create_publisher(kind, topic, qos or QoSProfile(depth=1000, reliability=reliability))
        self.until(lambda: publisher.get_subscription_count() >= listeners)
        self.pause(0.2)
        return publisher

    def health(self, name):
        """A function that gives the node's latest diagnostic message and values."""
        reports = self.listen(DiagnosticArray, "/diagnostics")

        def latest():
            own = [s for report in reports for s in report.status if s.name == f"{self.get_namespace()}/{name}"]
            return (own[-1].message, {pair.key: pair.value for pair in own[-1].values}) if own else ("", {})

        return latest

    def finish(self):
        """Every node that is left must end on SIGTERM, and none may have crashed."""
        alive = [process for process in self.processes if process.poll() is None]
        for process in alive:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        try:
            assert [process.wait(30) for process in alive] == [0] * len(alive), list(map(self.log, alive))
        finally:
            for process in alive:
                process.kill()
            self.destroy_node()
        for process in self.processes:
            assert "Traceback" not in self.log(process), self.log(process)
