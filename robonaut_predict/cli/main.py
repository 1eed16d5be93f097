"""`robonaut-predict`. A command's module is imported only when it runs, which keeps `--help` quick."""

from __future__ import annotations

import argparse
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads: the arrays are small

from ..core.errors import InputError, InputWarning
from ..core.options import BagTopics, ListenOptions, WorldSettings
from ..intent.options import ExtractOptions, PredictOptions, TrainOptions, TuneOptions
from ..io.files import protecting_inputs
from ..skill.options import LearnOptions
from .arguments import add_settings

_MISSING = {"rclpy": "this command needs a sourced ROS 2", "mujoco": "install mujoco, the `sim` extra"}
_HAND = "pose_topic", "tf_topic", "ee_frame", "fixed_frame"


def _page(text: str) -> Path:
    """A report replaces the last one without asking, so it must not be able to replace anything else."""
    if Path(text).suffix.lower() not in (".html", ".htm"):
        raise argparse.ArgumentTypeError(f"'{text}' does not end in .html")
    return Path(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="robonaut-predict",
        description="Predict grasps, learn skills, and check "
        "executions. Exit status: 0 done, 1 a run was no success or doctor found a problem, 2 bad input, 3 a bug.",
    )
    top = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        group: argparse._SubParsersAction, name: str, runs: str, description: str, *shared: str
    ) -> argparse.ArgumentParser:
        sub = group.add_parser(name, help=description, description=description)
        sub.set_defaults(runs=runs)
        if "file" in shared:
            sub.add_argument("-o", "--output", type=Path, required=True, help="the file to write")
            sub.add_argument("--force", action="store_true", help="replace it if it exists")
        if "report" in shared:
            sub.add_argument("--report", type=_page, metavar="FILE.html", help="write a self-contained report")
        if "keys" in shared:
            sub.add_argument("--namespace", default="", help="that of the nodes")
            sub.add_argument("--keys", default="", metavar="ACTION=KEY,...", help="other keys, such as a pedal's")
        if "data" in shared:
            sub.add_argument("data", type=Path, metavar="DATA", help="a folder with index.csv")
            add_settings(sub, BagTopics, only=("columns",))
        if "json" in shared:
            sub.add_argument("--json", action="store_true", help="print one JSON object a line")
        return sub

    sub = command(top, "doctor", "doctor.doctor", "check a running robot or a bag, and write its parameter file")
    sub.add_argument("bag", type=Path, nargs="?", metavar="BAG", help="without one, it listens to the robot")
    sub.add_argument("-o", "--output", type=Path, metavar="robot.yaml", help="the parameter file to write")
    sub.add_argument("--force", action="store_true", help="replace it if it exists")
    sub.add_argument("--targets", type=Path, metavar="FILE", help="to check; by default targets.csv, beside the output")
    add_settings(sub, ListenOptions, BagTopics, WorldSettings, without=("gaze_topic", "columns", "ignore_stamps"))
    sub = command(top, "targets", "targets.targets", "name targets by taking the hand to each and pressing a key")
    sub.add_argument("names", nargs="*", metavar="NAME", help="in order; by default target_1, target_2 and so on")
    sub.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="to write, or to add to")
    sub.add_argument("--keys", default="", metavar="ACTION=KEY,...", help="other keys, such as a pedal's")
    add_settings(sub, BagTopics, WorldSettings, only=_HAND)

    objects = top.add_parser("objects", help="find objects with the camera").add_subparsers(
        required=True, metavar="COMMAND"
    )
    photo = command(objects, "photo", "objects.photo", "save the camera's image, to point at objects in", "file")
    sub = command(objects, "learn", "objects.learn", "learn the objects of a scene, and calibrate the camera", "file")
    sub.add_argument("scene", type=Path, metavar="SCENE", help="from `skill scene`")
    sub.add_argument("names", nargs="*", metavar="NAME=HEIGHT", help="each object to locate, with its height in metres")
    sub.add_argument("--table-z", type=float, default=0.0, metavar="N", help="in the fixed frame (default 0)")
    sub.add_argument("--touch", action="store_true", help="calibrate by touch, even where TF has the camera")
    sub.add_argument("--keys", default="", metavar="ACTION=KEY,...", help="other keys, such as a pedal's")
    for each in (photo, sub):
        add_settings(each, BagTopics, WorldSettings, only=("image_topic", *_HAND))
    sub = command(objects, "find", "objects.find", "say where the objects are in each image", "json")
    sub.add_argument("model", type=Path, metavar="MODEL")
    sub.add_argument("images", type=Path, nargs="+", metavar="IMAGE")

    intent = top.add_parser("intent", help="which target the operator is reaching for").add_subparsers(
        required=True, metavar="COMMAND"
    )
    sub = command(intent, "extract", "extract.extract", "cut bags into labelled reaches")
    sub.add_argument("bags", type=Path, nargs="+", metavar="BAG", help="bags, or long track files")
    sub.add_argument("--targets", type=Path, metavar="FILE", help="needed unless the bags have a targets topic")
    sub.add_argument("-o", "--output", type=Path, required=True, metavar="DATA", help="the folder to make")
    sub.add_argument("--append", action="store_true", help="add to DATA if it exists")
    sub.add_argument("--operator", action="append", default=[], metavar="NAME", help="once, or once for each bag")
    add_settings(sub, ExtractOptions, BagTopics, WorldSettings, without=("image_topic",))
    sub = command(intent, "train", "intent.train", "learn a model from reaches", "data", "file")
    add_settings(sub, TrainOptions)
    predict = command(intent, "predict", "predict.predict", "print the alarms for tracks or bags", "json")
    score = command(intent, "score", "predict.score", "say how a model did on uncut recordings", "report", "json")
    for sub in (predict, score):
        sub.add_argument("model", metavar="MODEL", help="a file from `intent train`, or default for the shipped model")
        sub.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="each starts from the saved model")
        sub.add_argument("--targets", type=Path, metavar="FILE", help="instead of the model's")
        add_settings(sub, PredictOptions, BagTopics, WorldSettings, without=("image_topic",))
    predict.add_argument("--save-adapted", type=Path, metavar="FILE", help="write the model as INPUT has adapted it")
    score.add_argument("--operator", action="append", default=[], metavar="NAME", help="once, or once for each INPUT")
    add_settings(score, ExtractOptions)
    sub = command(
        intent, "evaluate", "intent.evaluate", "compare the recalls on held-out operators", "data", "report", "json"
    )
    add_settings(sub, TrainOptions, without=("recall",))
    sub = command(
        intent, "tune", "intent.tune", "run the paper's searches on its three recalls", "data", "file", "report"
    )
    add_settings(sub, TuneOptions)
    sub = command(intent, "simulate", "intent.simulate", "write simulated reaches for the paper's two handrails")
    sub.add_argument("-o", "--output", type=Path, required=True, metavar="DATA", help="the folder to make")

    skill = top.add_parser("skill", help="learn and check skills").add_subparsers(required=True, metavar="COMMAND")
    sub = command(skill, "scene", "scene.scene", "name objects by pointing at them in an image", "file")
    sub.add_argument("image", type=Path, metavar="IMAGE", help="such as a demonstration's first keyframe")
    sub.add_argument(
        "names",
        nargs="*",
        metavar="NAME=X,Y",
        help="a pixel on each object; with none, the preview is the image with a grid to read pixels from",
    )
    sub.add_argument("--hue", action="store_true", help="find the objects by hue, which needs no pretrained weights")
    sub.add_argument("--background", type=Path, metavar="IMAGE", help="the empty table; implies --hue")
    sub = command(skill, "teach", "keys.teach", "drive the keyframe recorder and the gripper with single keys", "keys")
    sub.add_argument("--gripper-action", default="gripper_cmd", metavar="NAME", help="the gripper's action")
    sub = command(skill, "learn", "learn.learn", "learn a skill from demonstrations", "file")
    sub.add_argument("inputs", type=Path, nargs="+", metavar="RUN")
    sub.add_argument("--scene", type=Path, metavar="FILE", help="objects to name, from `skill scene`")
    sub.add_argument(
        "--failure", type=Path, action="append", default=[], metavar="RUN", help="a run that must not pass"
    )
    add_settings(sub, LearnOptions, BagTopics, WorldSettings, without=("gaze_topic",))
    sub = command(skill, "correct", "learn.correct", "learn a skill's monitor again, with more runs; the motion stays")
    sub.add_argument("model", type=Path, metavar="MODEL", help="it is replaced")
    for option, meaning in (("--success", "a run that must pass"), ("--failure", "a run that must not pass")):
        sub.add_argument(option, type=Path, action="append", default=[], metavar="RUN", help=meaning)
    sub.add_argument("--image-topic", default="", metavar="NAME", help="that of the bags, if they have several")
    sub = command(skill, "check", "check.check", "say whether runs worked", "json", "report")
    sub.add_argument("model", type=Path, metavar="MODEL")
    sub.add_argument("inputs", type=Path, nargs="+", metavar="RUN")
    add_settings(sub, BagTopics, without=("gaze_topic", "tf_topic", "columns"))
    sub = command(skill, "show", "skill.show", "list a skill's states and constraints, and draw them", "report")
    sub.add_argument("model", type=Path, metavar="MODEL")
    sub = command(skill, "evaluate", "skill.evaluate", "judge held-out teachers' runs", "report", "json")
    sub.add_argument("data", type=Path, metavar="DATA", help="a folder with index.csv, and perhaps scene.yaml")
    sub = command(skill, "weights", "skill.get_weights", "download the monitor's pretrained weights (88 MB)")
    sub.add_argument("-o", "--output", type=Path, metavar="DIR", help="a folder to take to a machine that is offline")

    sub = command(
        top, "console", "keys.console", "see offers, and confirm, abort or re-clutch with single keys", "keys"
    )
    sub = command(top, "demo", "demo.demo", "run the whole loop on the simulator, through the real nodes")
    sub.add_argument("--out", type=Path, default=Path("demo_output"), metavar="DIR", help="where the results go")
    return parser


def _use_utf8() -> None:
    """Whatever the locale, for arguments, file names and output alike."""
    if sys.getfilesystemencoding() != "utf-8" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _use_utf8()
    arguments, rest = (parser := build_parser()).parse_known_args(argv)
    if rest and ("names" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    vars(arguments).get("names", []).extend(rest)  # argparse takes them only before the first option
    module, function = arguments.runs.split(".")
    try:
        with protecting_inputs(), warnings.catch_warnings():
            warnings.simplefilter("default", InputWarning)
            warnings.showwarning = lambda message, *_: print(message, file=sys.stderr)
            return getattr(import_module(f".{module}", __package__), function)(arguments) or 0
    except ModuleNotFoundError as error:
        name = (error.name or "").split(".")[0]
        problem = f"{error}: " + _MISSING.get(name, "see 'In a ROS 2 workspace' in docs/install.md")
    except InputError as error:
        problem = str(error)
    except MemoryError:
        problem = "out of memory"
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception:  # Python's own status would be 1, which means "no success"
        traceback.print_exc()
        return 3
    print(f"robonaut-predict: {problem}", file=sys.stderr)
    return 2
