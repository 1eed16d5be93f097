"""`skill check`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.options import BagTopics
from ..io.files import check_free, write_whole
from ..io.runs import iter_runs
from ..io.skill_model import load_skill
from ..perception.appearance import encoder, weights
from ..skill.model import Skill
from ..skill.monitor import replay
from ..skill.monitoring.conditions import SkillConditions
from ..skill.runs import Run
from ..skill.verdicts import Outcome, Verdict
from .arguments import settings_from
from .output import note, print_json, progress


def check(arguments: Namespace) -> int:
    skill, review = load_skill(arguments.model), None
    if not skill.view:
        raise InputError(f"{arguments.model}: has no monitor; learn it from runs with images, without --motion-only")
    if skill.appearance:
        weights.download()
        encoder.load()
    if arguments.report:
        from ..report.review import Review

        check_free(arguments.report, force=True)
        review = Review(arguments.model, correctable=bool(skill.sources))

    def say(source: str, verdict: Verdict) -> None:
        if arguments.json:
            print_json(source=source, **verdict._asdict())
        else:
            print(f"{source}: {verdict.verdict}: {verdict.reason}")

    counts, unread = Counter[Outcome](), 0
    for path in progress(arguments.inputs, len(arguments.inputs), "checking"):
        try:
            for run in _own_runs(skill, path, settings_from(arguments, BagTopics)):
                verdict = (monitor := replay(skill, run)).verdict(run.info.stopped)
                counts[verdict.verdict] += 1
                say(run.source, verdict)
                if review:
                    review.add(run, monitor, verdict)
        except InputError as error:
            if len(arguments.inputs) == 1 and not counts:
                raise
            unread += 1
            note(f"robonaut-predict: {error}")
            say(str(path), verdict := Verdict(Outcome.UNKNOWN, f"it could not be read: {error}"))
            if review:
                review.add_unread(str(path), verdict)
    if review or counts.total() + unread > 1:
        note(summary := _summary(counts, unread))
        if review:
            write_whole(arguments.report, review.page(summary))
            note(f"wrote {arguments.report}")
    return 2 if unread else int(counts[Outcome.SUCCESS] < counts.total())


def _own_runs(skill: Skill, path: Path, topics: BagTopics) -> Iterator[Run]:
    """Runs of other skills are passed over, unless there are no others."""
    conditions, others, found = SkillConditions(skill), [], False
    for run in iter_runs(path, topics=topics, motion=False, at_start=conditions.at_start, at_goal=conditions.at_goal):
        if run.info.skill in ("", skill.name):
            found = True
            yield run
        else:
            others.append(run)
    if not found:
        yield from others
    elif others:
        note(f"{path}: passed over {len(others)} runs of other skills than '{skill.name}'")


def _summary(counts: Counter[Outcome], unread: int) -> str:
    from ..core.rates import rate

    successes, total = counts[Outcome.SUCCESS], counts.total()
    parts = [f"{successes} of {total} runs succeeded: {rate(successes, total)} at 95% confidence"] if total else []
    parts += [f"{counts[Outcome.UNKNOWN]} unknown, counted as no success"] * bool(counts[Outcome.UNKNOWN])
    parts += [f"{unread} could not be read, and are not counted"] * bool(unread)
    return "; ".join(parts)
