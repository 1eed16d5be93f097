"""`skill weights`, `show` and `evaluate`. Each imports what it alone needs."""

from __future__ import annotations

from argparse import Namespace

from ..core.errors import naming
from ..io.files import write_whole
from ..io.runs import read_skill_data
from ..io.scenes import read_scene
from ..io.skill_model import load_skill
from ..perception.appearance import encoder, weights
from .output import print_json, print_table, progress


def get_weights(arguments: Namespace) -> None:
    encoder.load(path := weights.download(arguments.output))
    print(
        f"the weights are in {path.parent}"
        + f"; to use them, set {weights.VARIABLE} to that folder" * bool(arguments.output)
    )


def show(arguments: Namespace) -> None:
    from ..report.skill_page import skill_page
    from ..report.skill_tables import skill_tables, summary

    skill = load_skill(arguments.model)
    print("\n".join(summary(skill)))
    for rows in skill_tables(skill).values():
        print_table(rows)
    write_whole(report := arguments.report or arguments.model.with_suffix(".states.html"), skill_page(skill))
    print(f"wrote {report}" + ", with a picture of each state" * bool(skill.view))


def evaluate(arguments: Namespace) -> None:
    from ..report.skill_study import study_tables
    from ..skill.learning.monitor import by_appearance
    from ..skill.monitoring import evaluation

    scene = arguments.data / "scene.yaml"
    found, runs = read_scene(scene) if scene.exists() else None, read_skill_data(arguments.data)
    if by_appearance(found, ()):
        weights.download()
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
