"""Who drives the arm."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import Refused
from robonaut_predict.core.geometry import make_pose
from robonaut_predict.handover.arbitration import EXECUTOR, HOLD, OPERATOR, Arbiter, HandoverSettings

ARM, FAR = make_pose((0.4, 0, 0.3), (0, 0, 1)), make_pose((0, 0.5, 0), (1, 0, 0))


@pytest.fixture
def arbiter():
    made = Arbiter(HandoverSettings(operator_timeout=60), {"mug": "pour", "lid": "close", "rock": ""})
    made.operator_pose(ARM, 100, 0, ARM)
    made.alarm("mug", 100, 0, 0)
    return made


def test_a_confirmed_offer_hands_over_until_the_operator_reclutches(arbiter):
    assert arbiter.confirm(arbiter.offer.id, 1).skill == "pour" and arbiter.driver == EXECUTOR
    arbiter.alarm("lid", 100, 0, 1)
    assert arbiter.offer is None and arbiter.operator_pose(FAR, 101, 1, ARM) is None
    with pytest.raises(Refused, match="abort first"):
        arbiter.clutch(1, ARM)
    arbiter.finished("success")
    assert arbiter.driver == HOLD and arbiter.operator_pose(ARM, 102, 2, ARM) is None
    arbiter.operator_pose(FAR, 103, 3, ARM)
    arbiter.clutch(3, ARM)
    command = arbiter.operator_pose(FAR + [0.01, 0, 0, 0, 0, 0, 0], 104, 4, None)
    assert command[:3] == pytest.approx([0.41, 0, 0.3]) and geometry.angle(command, ARM) < 1e-6


@pytest.mark.parametrize(
    "then",
    [
        lambda a: a.withdraw("mug", ""),
        lambda a: a.tick(11),
        lambda a: a.operator_pose(ARM, 10, 1, ARM),
        lambda a: a.abort(""),
        lambda a: a.alarm("lid", 100, 0, 1),
        lambda a: a.alarm("mug", 100, 0, 1),
        lambda a: a.operator_pose(FAR, 101, 1, ARM),
    ],
)
def test_a_confirmation_counts_only_for_the_offer_that_was_seen(arbiter, then):
    seen = arbiter.offer.id
    then(arbiter)
    with pytest.raises(Refused):
        arbiter.confirm(seen, 1)
    assert arbiter.driver != EXECUTOR


def test_old_alarms_and_late_buttons_start_nothing(arbiter):
    assert [bool(arbiter.seen_offer(stamp, now)) for stamp, now in ((100, 0.1), (100, 1), (95, 1))] == [
        False,
        True,
        False,
    ]
    for target, stamp in (("lid", 95), ("rock", 100)):
        arbiter.alarm(target, stamp, 0, 1)
        assert arbiter.offer is None


def test_a_distant_or_silent_operator_does_not_drive():
    arbiter = Arbiter(HandoverSettings(), {})
    assert arbiter.operator_pose(FAR, 1, 1, ARM) is None and arbiter.operator_pose(ARM, 1.1, 1.1, ARM) is not None
    assert arbiter.operator_pose(ARM, 5, 5, ARM) is None and arbiter.driver == HOLD


@given(
    st.lists(st.sampled_from(["pose", "alarm", "retract", "confirm", "abort", "finish", "clutch", "wait"]), max_size=40)
)
def test_control_changes_hands_only_by_confirming_and_clutching(actions):
    arbiter, now = Arbiter(HandoverSettings(), {"mug": "pour"}), 0
    for action in ["pose", *actions]:
        before, now = arbiter.driver, now + (3 if action == "wait" else 0.01)
        try:
            command = {
                "pose": lambda now: arbiter.operator_pose(FAR, now, now, ARM),
                "wait": arbiter.tick,
                "alarm": lambda now: arbiter.alarm("mug", now, 0, now),
                "clutch": lambda now: arbiter.clutch(now, ARM),
                "confirm": lambda now: arbiter.confirm(arbiter.offer.id if arbiter.offer else "", now),
                "retract": lambda _: arbiter.withdraw("mug", ""),
                "abort": lambda _: arbiter.abort(""),
                "finish": lambda _: arbiter.finished(""),
            }[action](now)
        except Refused:
            continue
        assert arbiter.driver in (before, HOLD, {"confirm": EXECUTOR, "clutch": OPERATOR}.get(action))
        assert not arbiter.offer or arbiter.driver == OPERATOR
        if action == "pose" and command is not None:
            assert arbiter.driver == OPERATOR and geometry.distance(command, ARM) < 1e-9
