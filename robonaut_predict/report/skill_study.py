"""What `skill evaluate` says, for terminal and page alike."""

from __future__ import annotations

from ..core.rates import rate
from ..skill.monitoring.evaluation import KINDS, Study
from .objects import Rows


def study_tables(study: Study) -> dict[str, Rows]:
    counts = {kind: sum(case.kind == kind for case in study.cases) for kind in KINDS}
    teachers = sorted({case.teacher for case in study.cases}) if study.split_by == "teacher" else []
    confusion = [["teacher", "classified", "was a success", "was a failure"]]
    for teacher in [*teachers, None]:
        for passed in (True, False):
            confusion.append(
                [
                    "all" if teacher is None else teacher,
                    "success" if passed else "no success",
                    *(
                        str(
                            sum(
                                case.kind == kind and case.passes() == passed and teacher in (None, case.teacher)
                                for case in study.cases
                            )
                        )
                        for kind in ("success", "failure")
                    ),
                ]
            )
    return {
        f"Held out by {study.split_by}": [
            ["sequences", "number", "judged rightly (95% interval)"],
            *(
                [kind, str(count), rate(round(study.right(kind) * count), count)]
                for kind, count in counts.items()
                if count
            ),
        ],
        "Confusion table": confusion,
    }
