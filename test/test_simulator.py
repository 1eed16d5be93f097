"""Teaching, executing and monitoring on the simulated tabletop."""

import cv2
import numpy as np
import pytest

from robonaut_predict.core.geometry import compose, make_pose
from robonaut_predict.sim.scene import SCENES
from robonaut_predict.sim.tabletop import Tabletop
from robonaut_predict.sim.tasks import TASKS
from robonaut_predict.sim.teachers import TEACHERS
from robonaut_predict.sim.trials import TICK, execute, teach
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.monitor import judge_run
from robonaut_predict.skill.options import LearnOptions
from robonaut_predict.skill.runs import RunEvent


@pytest.mark.parametrize("name", SCENES)
def test_a_skill_works_at_new_layouts_and_failures_are_caught(table, taught, name):
    calm = [execute(table, taught(name), seed) for seed in (50, 51, 52)]
    assert [(outcome.worked, outcome.verdict.verdict) for outcome in calm] == [(True, "success")] * 3
    troubled = [execute(table, taught(name), seed, kind) for seed in (60, 61) for kind in ("misread", "slip", "nudge")]
    assert sum(not outcome.worked for outcome in troubled) >= 2
    assert sum(outcome.worked == (outcome.verdict.verdict == "success") for outcome in troubled) >= 5
    assert [judge_run(taught(name), outcome.run).reason for outcome in troubled] == [o.verdict.reason for o in troubled]


def test_the_monitor_pools_teachers_while_one_gives_the_motion(table):
    runs = [
        teach(table, "close_box", teacher, 10 * i + seed) for i, teacher in enumerate(TEACHERS[:2]) for seed in range(3)
    ]
    skill = learn_skill(runs, SCENES["close_box"], LearnOptions("close_box", motion_from=TEACHERS[1].name))
    assert len(skill.action.waypoints) == len(runs[-1].keyframes) and execute(table, skill, 50).worked
    assert judge_run(skill, teach(table, "close_box", TEACHERS[2], 99)).verdict == "success"


@pytest.mark.parametrize("name", ["stack", "put_in_box"])
def test_motion_alone_is_executed_and_a_drop_is_timed(table, name):
    skill = learn_skill(
        [teach(table, name, TEACHERS[0], seed) for seed in range(4)], None, LearnOptions(motion_only=True)
    )
    events, heights = [], {}
    calm = execute(table, skill, 50, on_tick=lambda _, new: events.extend(new))
    assert (calm.worked, calm.verdict.verdict, calm.error, calm.dropped_at) == (True, "unknown", "", None)
    assert events == [RunEvent.START, *[RunEvent.KEYFRAME] * len(calm.run.images), RunEvent.FINISH]

    slipped = execute(table, skill, 60, "slip", lambda table, _: heights.update({table.time: table.pose("red")[2]}))
    assert not slipped.worked and heights[slipped.dropped_at] > 0.03
    assert max(height for time, height in heights.items() if time > slipped.dropped_at + 25 * TICK) < 0.03


@pytest.mark.parametrize(
    ("name", "base", "offset", "worked"),
    [
        ("stack", "green", (0.008, 0, 0.031), True),
        ("stack", "green", (0, 0.034, 0), False),
        ("stack", "green", (0, 0.025, 0.031), False),
        ("put_in_box", "box", (0.012, -0.034, 0.02), True),
        ("put_in_box", "box", (0, -0.078, 0.016), False),
        ("put_in_box", "box", (0.036, 0.046, 0.066), False),
    ],
)
def test_the_truth_tells_on_and_in_from_near(table, name, base, offset, worked):
    table.reset(0)
    assert not table.worked(name)
    table.put("red", compose(table.pose(base), make_pose(offset)))
    table.advance(1)
    assert table.worked(name) == worked


@pytest.mark.parametrize("name", TASKS)
def test_points_lie_on_their_objects(table, name):
    for seed in range(3):
        table.reset(seed)
        image, points = table.look(), table.points(name)
        assert list(points) == list(TASKS[name].objects)
        for part, (x, y) in points.items():
            hue = cv2.cvtColor(image / np.float32(255), cv2.COLOR_BGR2HSV)[y, x, 0]
            low, high = TASKS[name].scene.objects[part].hue
            assert (hue - low) % 360 <= (high - low) % 360


def test_grey_objects_have_no_hue(table):
    grey = Tabletop(0, grey=True)
    image = grey.look()
    grey.close()
    for x, y in (grey.points("close_box") | grey.points("stack")).values():
        assert np.ptp(image[y - 2 : y + 3, x - 2 : x + 3].mean((0, 1))) < 25
