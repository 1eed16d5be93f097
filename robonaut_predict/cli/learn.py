"""`skill learn` and `skill correct`."""

from __future__ import annotations

import os
import zlib
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError, counted, listing, naming
from ..core.options import BagTopics, WorldSettings
from ..io.files import check_free, unmark_input
from ..io.runs import read_runs
from ..io.scenes import read_scene
from ..io.skill_model import load_skill, save_skill
from ..report.skill_tables import summary
from ..skill.footage.keyframes import MAX_CHOSEN
from ..skill.learning.learn import MAX_RUNS, learn_skill
from ..skill.model import Skill, Source, Sources
from ..skill.monitor import judge_run
from ..skill.monitoring.conditions import SkillConditions
from ..skill.options import LearnOptions
from ..skill.runs import Keyframe, Run
from .arguments import settings_from
from .output import note, progress, report_dropped


def learn(arguments: Namespace) -> None:
    options, model = settings_from(arguments, LearnOptions), arguments.output
    check_free(model, arguments.force)
    scene = read_scene(arguments.scene) if arguments.scene else None
    topics = settings_from(arguments, BagTopics)
    runs = _read(arguments.inputs, settings_from(arguments, WorldSettings), topics)
    failures = _read(arguments.failure, None, topics)
    _check_apart(runs, failures)
    options = replace(options, name=options.name or model.stem)
    skill = learn_skill(runs, scene, options, failures, progress)
    if len(parts := [part for run in runs for part in _split_at_resets(run, skill, topics)]) > len(runs):
        runs, skill = parts, learn_skill(parts, scene, options, failures, progress)
    _save(model, skill, runs, failures, arguments.scene, topics)


def correct(arguments: Namespace) -> None:
    model, old = _full(arguments.model), load_skill(arguments.model)
    if not (sources := old.sources):
        raise InputError(f"{model}: does not say which runs its monitor was learned from; use `skill learn`")
    if not (arguments.success or arguments.failure):
        raise InputError("give a run with --success or --failure")
    topics = BagTopics(image_topic=arguments.image_topic or sources.image_topic)
    worked, failed = _read(arguments.success, None, topics), _read(arguments.failure, None, topics)
    worked = [replace(run, confirmed=True) for run in worked]
    _check_apart(worked, failed)
    again = {_full(run.source) for run in worked + failed}  # a run that is given again takes its new outcome

    def earlier(group: list[Source]) -> Iterator[Run]:
        for source in group:
            if (path := _full(model.parent / source.path)) not in again:
                found = read_runs(path, topics=topics, motion=False)
                if list(map(_checksum, found)) != [source.checksum]:
                    raise InputError(f"{path}: has changed since; give it again with --success or --failure")
                yield replace(found[0], confirmed=source.confirmed)

    scene_path = model.parent / sources.scene if sources.scene else None
    with naming("what the model was learned from is needed again"):
        runs, failures = [*earlier(sources.successes), *worked], [*earlier(sources.failures), *failed]
        scene = read_scene(scene_path) if scene_path else None
    filmed = [replace(run, keyframes=[Keyframe()] * len(run.images)) for run in runs]  # the motion stays as it is
    skill = learn_skill(filmed, scene, LearnOptions(old.name), failures, progress)
    for run in worked:
        if not (verdict := judge_run(skill, run)):
            raise InputError(
                f"{run.source}: would still not pass, so nothing was changed: {verdict.reason}. "
                "If it is another way to succeed, give two runs of it"
            )
    unmark_input(model)
    _save(model, replace(skill, action=old.action), runs, failures, scene_path, topics)


def _full(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _checksum(run: Run) -> int:
    return zlib.crc32(taken[-1].tobytes()) if (taken := run.taken()) else 0


def _check_apart(successes: list[Run], failures: list[Run]) -> None:
    if both := {_full(run.source) for run in successes} & {_full(run.source) for run in failures}:
        raise InputError(f"{min(both)}: is given both as a success and as a failure")


def _read(paths: list[Path], world: WorldSettings | None, topics: BagTopics) -> list[Run]:
    """Without `world`, a bag's poses are not read."""
    unique = list({_full(path): path for path in paths}.values())
    if len(unique) < len(paths):
        note("a run that was given more than once counts once")
    if len(unique) > MAX_RUNS:
        raise InputError(f"{len(unique)} demonstrations are over the limit of {MAX_RUNS}")
    runs = []
    for path in progress(unique, len(unique), "reading"):
        runs += (found := read_runs(path, world, topics, dropped := Counter[str](), motion=bool(world)))
        report_dropped(path, dropped)
        if len(found) > 1:
            note(f"{path}: holds {len(found)} runs: {listing(run.source for run in found)}")
    return runs


def _split_at_resets(run: Run, skill: Skill, topics: BagTopics) -> list[Run]:
    """It takes a model to see a reset, so unbroken footage is read again with a first one."""
    if not skill.appearance or len(run.images) < MAX_CHOSEN or run.keyframes[0].pose is not None:
        return [run]
    known = SkillConditions(skill)
    parts = read_runs(run.source, topics=topics, motion=False, at_start=known.at_start, at_goal=known.at_goal)
    if len(parts) < 2 or not all((end := part.images[-1]) is not None and known.at_goal(end) for part in parts):
        return [run]
    note(f"{run.source}: holds {len(parts)} runs: {listing(part.source for part in parts)}")
    return parts


def _save(
    model: Path, skill: Skill, runs: list[Run], failures: list[Run], scene: Path | None, topics: BagTopics
) -> None:
    def relative(path: Path | str) -> str:
        return os.path.relpath(_full(path), _full(model).parent)

    worked, failed = (
        [Source(relative(run.source), _checksum(run), run.confirmed) for run in group] for group in (runs, failures)
    )
    sources = Sources(worked, failed, relative(scene) if scene else "", topics.image_topic)
    save_skill(model, replace(skill, sources=sources if skill.view else None))
    print(
        f"wrote {model} from {counted(skill.demonstrations or 0, 'demonstration')}"
        + f" and {counted(len(failed), 'failure')}" * bool(failed)
    )
    print("\n".join(summary(skill)))
