"""The nodes' own parameters. Those of the core's settings classes come on top."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.settings import Settings, setting


@dataclass(frozen=True)
class InputParameters(Settings):
    targets: str = setting("", "the targets file; the predictor falls back on its model's targets")
    input_timeout: float = setting(0.5, "seconds of silence after which a pose, gripper or wrench is stale", 0.01, 60)


@dataclass(frozen=True)
class PredictorParameters(Settings):
    model: str = setting("default", "the intent model; default is the shipped one, which needs no training")
    rate: float = setting(10.0, "how often belief and markers are published, in Hz; alarms never wait", 0.1, 100)


@dataclass(frozen=True)
class CameraParameters(Settings):
    image_timeout: float = setting(1.0, "seconds without an image after which the camera counts as dead", 0.05, 60)


@dataclass(frozen=True)
class LocatorParameters(Settings):
    objects: str = setting("", "required: the file from `objects learn`")
    locate_rate: float = setting(5.0, "the most images a second that are looked at", 1.5, 30)
    finger_length: float = setting(0.02, "metres by which the fingers reach below the measured pose", 0, 0.5)


@dataclass(frozen=True)
class TipParameters(Settings):
    ee_tip: str = setting("", "the TF name of the point that ee_pose measures; ee_frame if that is set")


@dataclass(frozen=True)
class CommandParameters(Settings):
    command_frame: str = setting("", "the frame that the controller takes poses in; empty for the fixed frame")
    command_tip: str = setting("", "the TF name of the point that the controller moves; empty for the measured one")


@dataclass(frozen=True)
class RecordingParameters(Settings):
    output: str = setting("runs", "the folder in which each run gets a folder")
    skill: str = setting("skill", "what is being taught; names the runs")
    target: str = setting("", "the object that it is taught on; empty lets learning find it")
    teacher: str = setting("", "who teaches")


@dataclass(frozen=True)
class SkillsParameters(Settings):
    skills: str = setting("", "required: a skill model, or a folder of them")

    @property
    def path(self) -> Path:
        if not self.skills:
            raise InputError("the parameter 'skills' is required; `robonaut-predict skill learn` makes a model")
        return Path(self.skills).expanduser()


@dataclass(frozen=True)
class MonitorParameters(Settings):
    failed_runs: str = setting(
        "~/.ros/robonaut_predict/failed_runs", "where runs that are no success are saved; empty saves none"
    )
    max_failed_runs: int = setting(200, "beyond so many saved runs, the oldest are deleted", 1)
    max_failed_megabytes: float = setting(2000.0, "and beyond this size of all together", 1)
    watch: bool = setting(True, "look for a dropped object between keyframes, and warn on monitor/warning")
    run_timeout: float = setting(600.0, "seconds without an event after which a run's verdict is unknown", 0.1)


@dataclass(frozen=True)
class ExecutorParameters(Settings):
    command_rate: float = setting(50.0, "poses a second on executor/pose", 20, 500)
    gripper_effort: float = setting(20.0, "max_effort of gripper goals", 0)
    use_wrench: bool = setting(False, "refuse to move without the wrench topic; if it is published it counts anyway")


@dataclass(frozen=True)
class SimulatorParameters(Settings):
    seed: int = setting(0, "of the first layout", 0, 2**31)
    speed: float = setting(1.0, "simulated seconds for each real one, if the machine keeps up", 0.05, 20)
    camera_rate: float = setting(5.0, "images for each simulated second", 0.5, 60)
    tags: bool = setting(True, "publish the objects' poses on targets, as a tag detector would")
    tool_offset: float = setting(0.0, "metres from the measured point, tcp, up to the commanded one, flange", 0, 0.5)


@dataclass(frozen=True)
class LayoutParameters(Settings):
    teacher_side: int = setting(0, "1 or -1 puts a teacher's arm in the picture at the next simulator/reset", -1, 1)
    disturbance: str = setting(
        "none", "what goes wrong after the next simulator/reset", choices=("none", "misread", "slip", "nudge")
    )
    disturbed_skill: str = setting(
        "place_blocks", "the skill whose objects it happens to", choices=("place_blocks", "close_box")
    )
