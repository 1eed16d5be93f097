"""`doctor`."""

from __future__ import annotations

import shlex
import shutil
import textwrap
from argparse import Namespace
from pathlib import Path

from ..core.errors import InputError, counted, naming
from ..core.options import BagTopics, ListenOptions, WorldSettings
from ..doctor.examination import examine
from ..doctor.findings import Findings
from ..doctor.prescription import launch_command, options, parameter_file
from ..doctor.survey import Survey, survey_bag
from ..io.files import check_free, write_whole
from ..io.storage import is_bag
from ..io.targets import read_targets, targets_csv
from .arguments import settings_from
from .output import note


def doctor(arguments: Namespace) -> int:
    settings, topics, output = (
        settings_from(arguments, WorldSettings),
        settings_from(arguments, BagTopics),
        arguments.output,
    )
    if output:
        check_free(output, arguments.force)
    path = output or Path("robot.yaml")
    targets = arguments.targets or path.with_name("targets.csv")
    listed = read_targets(targets, may_be_empty=True) if arguments.targets or targets.exists() else []
    survey = _survey(arguments, {name.lstrip("/") for name in vars(topics).values()})
    found = examine(survey, settings, topics, listed)
    _print_findings(found)
    unnamed = not (listed or found.arguments.get("targets_topic"))
    if not (unnamed or listed):
        targets = None
    text = parameter_file(found, path, targets)
    if output:
        write_whole(output, text)
        if targets and not targets.exists():
            write_whole(targets, targets_csv([]))
        print(f"\nWrote {output}.")
    else:
        print(f"\nWith -o {path}, it writes these parameters, which the commands below need:")
        print("\n".join(f"  {line}" for line in text.splitlines() if not line.startswith("#")))
    _print_commands(found, survey.bag, path, targets, unnamed)
    if found.problems:
        note(f"{counted(found.problems, 'problem')}: see above")
    return int(found.problems > 0)


def _survey(arguments: Namespace, named: set[str]) -> Survey:
    if arguments.bag:
        with naming(arguments.bag):
            arguments.bag.stat()
            if not is_bag(arguments.bag):
                raise InputError("is no bag; without one, doctor watches the running robot")
            return survey_bag(arguments.bag, named)
    from ..nodes.support.client import Client, ros
    from ..nodes.support.listening import listen

    seconds = settings_from(arguments, ListenOptions).seconds
    note(f"Listening for {seconds:g} s. If you can, start with the gripper open, and close it meanwhile.")
    with ros():
        return listen(Client("doctor"), seconds, named)


def _print_findings(found: Findings) -> None:
    width = min(shutil.get_terminal_size((200, 0)).columns, 200)
    for subject, findings in found.by_subject.items():
        print(subject)
        for level, text in findings:
            print(textwrap.fill(f"  {level:<8}{text}", width, subsequent_indent=" " * 10, break_long_words=False))


def _print_commands(found: Findings, bag: Path | None, path: Path, targets: Path | None, unnamed: bool) -> None:
    if unnamed and bag:
        print(f"Write each target's label, x, y and z in {targets}, in the frame {found.parameters['fixed_frame']}.")
    elif unnamed:
        hand = options(found, "pose_topic", "tf_topic", "ee_frame", "fixed_frame")
        print("Name the targets, by taking the hand to each:")
        print("  " + shlex.join(["robonaut-predict", "targets", "-o", str(targets), *hand]))
    if bag:
        listed = ["--targets", str(targets)] if targets else []
        print("For this bag's alarms:")
        print(
            "  " + shlex.join(["robonaut-predict", "intent", "predict", "default", str(bag), *listed, *options(found)])
        )
    print(f"For {'live ' * bool(bag)}alarms; add rviz:=true to watch them:")
    print("  " + launch_command(found, "predict", params_file=path, targets=targets))
