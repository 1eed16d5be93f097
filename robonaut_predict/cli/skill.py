"""The `skill` commands that need no ROS. Each imports what it alone needs."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from dataclasses import replace

from ..core.errors import InputError
from ..core.options import BagTopics, WorldSettings
from ..io.files import check_free, naming, write_whole
from ..io.runs import read_runs, read_skill_data
from ..io.scenes import read_scene
from ..io.skill_model import load_skill, save_skill
from ..skill.monitor import judge_run
from ..skill.options import LearnOptions
from ..skill.verdicts import Outcome
from .arguments import settings_from
from .output import note, print_json, print_table, progress, report_dropped


def learn(arguments: Namespace) -> None:
    from ..report.skill_tables import summary
    from ..skill.learning.learn import MAX_RUNS, learn_skill

    options = settings_from(arguments, LearnOptions)
    check_free(arguments.output, arguments.force)
    found = read_scene(arguments.scene) if arguments.scene else None
    sources = settings_from(arguments, WorldSettings), settings_from(arguments, BagTopics)
    paths = list({path.resolve(): path for path in arguments.inputs}.values())
    if len(paths) < len(arguments.inputs):
        note("a run that was given more than once counts once")
    if len(paths) > MAX_RUNS:
        raise InputError(f"{len(paths)} demonstrations are over the limit of {MAX_RUNS}")
    runs = []
    for path in progress(paths, len(paths), "reading"):
        runs += read_runs(path, *sources, dropped := Counter[str]())
        report_dropped(path, dropped)
    skill = learn_skill(runs, found, replace(options, name=options.name or arguments.output.stem))
    save_skill(arguments.output, skill)
    print(f"wrote {arguments.output} from {skill.demonstrations} demonstrations")
    print("\n".join(summary(skill)))


def check(arguments: Namespace) -> int:
    skill = load_skill(arguments.model)
    if not skill.objects:
        raise InputError(f"{arguments.model}: has no perceptual model; learn it with --scene")
    worked = True
    for path in arguments.inputs:
        runs = read_runs(path, topics=settings_from(arguments, BagTopics), motion=False)
        own = [run for run in runs if run.info.skill in ("", skill.name)] or runs
        if len(own) < len(runs):
            note(f"{path}: passed over {len(runs) - len(own)} runs of other skills than '{skill.name}'")
        for run in own:
            verdict = judge_run(skill, run)
            worked &= verdict.verdict == Outcome.SUCCESS
            if arguments.json:
                print_json(source=run.source, verdict=verdict.verdict, reason=verdict.reason, keyframe=verdict.keyframe)
            else:
                print(f"{run.source}: {verdict.verdict}: {verdict.reason}")
    return 0 if worked else 1


def show(arguments: Namespace) -> None:
    from ..report.skill_page import skill_page
    from ..report.skill_tables import skill_tables, summary

    skill = load_skill(arguments.model)
    print("\n".join(summary(skill)))
    for rows in skill_tables(skill).values():
        print_table(rows)
    write_whole(report := arguments.report or arguments.model.with_suffix(".states.html"), skill_page(skill))
    print(f"wrote {report}" + ", with a picture of each state" * bool(skill.objects))


def evaluate(arguments: Namespace) -> None:
    from ..report.skill_study import study_tables
    from ..skill.monitoring import evaluation

    found, runs = read_scene(arguments.data / "scene.yaml"), read_skill_data(arguments.data)
    with naming(arguments.data):
        study = evaluation.evaluate(found, runs, progress)
    if arguments.json:
        print_json(
            split_by=study.split_by, runs=len(runs), **{f"{kind}_right": study.right(kind) for kind in evaluation.KINDS}
        )
    else:
        for title, rows in study_tables(study).items():
            print(title)
            print_table(rows)
    if arguments.report:
        from ..report.skill_evaluation import study_page

        write_whole(arguments.report, study_page(str(arguments.data), study))
