"""Teaching, executing and monitoring on the simulated tabletop."""

import pytest

from robonaut_predict.sim.scene import SCENES
from robonaut_predict.sim.teachers import TEACHERS
from robonaut_predict.sim.trials import execute, teach
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.monitor import judge_run
from robonaut_predict.skill.options import LearnOptions


@pytest.mark.parametrize("name", SCENES)
def test_a_skill_works_at_new_layouts_and_failures_are_caught(table, taught, name):
    calm = [execute(table, taught(name), seed) for seed in (50, 51, 52)]
    assert [(outcome.worked, outcome.verdict.verdict) for outcome in calm] == [(True, "success")] * 3
    troubled = [execute(table, taught(name), seed, kind) for seed in (60, 61) for kind in ("misread", "slip", "nudge")]
    assert sum(not outcome.worked for outcome in troubled) >= 2
    assert sum(outcome.worked == (outcome.verdict.verdict == "success") for outcome in troubled) >= 5
    assert [judge_run(taught(name).objects, outcome.run).reason for outcome in troubled] == [
        o.verdict.reason for o in troubled
    ]


def test_the_monitor_pools_teachers_while_one_gives_the_motion(table):
    runs = [
        teach(table, "close_box", teacher, 10 * i + seed) for i, teacher in enumerate(TEACHERS[:2]) for seed in range(3)
    ]
    skill = learn_skill(runs, SCENES["close_box"], LearnOptions("close_box", motion_from=TEACHERS[1].name))
    assert len(skill.action.waypoints) == len(runs[-1].keyframes) and execute(table, skill, 50).worked
    assert judge_run(skill.objects, teach(table, "close_box", TEACHERS[2], 99)).verdict == "success"
