"""The hand-over's logic: who drives the arm, and what reaches it."""

import numpy as np
import pytest
from cell import HOME, WORKSPACE, Cell, Executor, Handover, backed_up, frozen, glitch, shifted, silent

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import Refused
from robonaut_predict.core.geometry import make_pose
from robonaut_predict.core.transforms import ControllerFrames
from robonaut_predict.handover.arbitration import Driver

FAR = make_pose((0, 0.5, 0), (1, 0, 0))


def driving(**settings):
    cell = Cell(shared=True, limits={"max_speed": 0.15}, **settings)
    assert cell.run(1.5, lambda: cell.arbiter.driver == Driver.OPERATOR)
    return cell


def let_go(cell):
    cell.faults["operator"] = silent
    cell.run(0.6)
    del cell.faults["operator"]
    cell.run(0.1)
    assert cell.arbiter.driver == Driver.HOLD
    return cell


def executing(cell, by_joystick=False):
    offer = cell.offer()
    cell.press(0) if by_joystick else cell.control.confirm(offer)
    assert cell.run(5, lambda: geometry.distance(cell.arm, HOME) > 0.02), cell.arbiter.message
    return cell


@pytest.mark.parametrize("clock", [0, 3600, -900])
def test_a_confirmed_offer_hands_over_until_the_operator_reclutches(clock):
    cell = Cell(shared=True)
    cell.station_clock, cell.noise = clock, 0
    cell.run(1.5)
    executing(cell, by_joystick=True)
    cell.operator = FAR.copy()
    assert cell.offer() == "" and cell.arbiter.driver == Driver.EXECUTOR
    with pytest.raises(Refused, match="abort first"):
        cell.control.clutch()
    assert cell.run(30, lambda: cell.arbiter.driver == Driver.HOLD) and cell.arbiter.message.startswith("success")
    assert cell.travel(1) == 0
    before = cell.arm
    cell.control.clutch()
    cell.drive(0.05, 0, 0)
    assert cell.arm[0] - before[0] == pytest.approx(0.045, abs=1e-3) and geometry.angle(cell.arm, before) < 1e-6
    assert cell.steps().max() < 0.011


@pytest.mark.parametrize(
    "then",
    [
        lambda cell: cell.arbiter.withdraw("mug", ""),
        lambda cell: cell.run(11),
        lambda cell: cell.faults.update(operator=shifted(-90)),
        lambda cell: cell.faults.update(belief=frozen()),
        lambda cell: cell.control.abort(""),
        lambda cell: cell.publish("alarm", "lid", cell.time),
        lambda cell: cell.offer(),
        lambda cell: setattr(cell, "operator", FAR),
    ],
)
def test_a_confirmation_counts_only_for_the_offer_that_was_seen(then):
    cell = driving()
    seen = cell.offer()
    then(cell)
    cell.run(2.5)
    with pytest.raises(Refused):
        cell.control.confirm(seen)
    assert seen and cell.arbiter.driver != Driver.EXECUTOR


def test_old_alarms_and_early_or_late_buttons_start_nothing():
    cell = driving()
    for target, age in (("mug", 5), ("rock", 0)):
        cell.publish("alarm", target, cell.time - age)
        cell.step()
        assert cell.arbiter.offer is None
    cell.publish("alarm", "mug", cell.time)
    cell.press(0)
    cell.faults["joy"] = backed_up(20)
    cell.step()
    cell.press(0)
    cell.run(1)
    assert cell.arbiter.offer and cell.arbiter.driver == Driver.OPERATOR


def test_a_distant_operator_does_not_drive_without_a_clutch():
    cell = Cell(shared=True)
    cell.operator = FAR.copy()
    assert cell.travel(3) == 0 and cell.arbiter.driver == Driver.HOLD


@pytest.mark.parametrize("fault", [silent, frozen(), backed_up(50), shifted(-5), glitch(FAR, 1)])
def test_an_operator_who_is_not_fresh_does_not_drive(fault):
    cell = driving()
    cell.faults["operator"] = fault
    cell.drive(0.3, 0, 0, speed=0.1)
    assert cell.arbiter.driver == Driver.HOLD and geometry.distance(cell.arm, HOME) < 0.005


def test_the_wall_clamps_and_control_is_kept():
    cell = driving()
    cell.drive(0, 0.1, -2, speed=4)
    cell.run(0.2)
    assert cell.arm[:3] == pytest.approx([0.3, 0.1, 0], abs=1e-3) and cell.arbiter.driver == Driver.OPERATOR
    assert min(command.pose[2] for command in cell.commands) >= 0 and cell.steps().max() <= 1.5 * 0.02 + 1e-9
    cell.drive(0, 0, 1.8, speed=1)
    cell.step()
    assert cell.arm[2] == pytest.approx(0.1, abs=1e-3)


def test_the_workspace_is_that_of_the_measured_point_in_the_fixed_frame():
    cell = Cell(shared=True)
    cell.frames = ControllerFrames(make_pose((1, 0, 0), (0, 0, np.pi)), make_pose((0, 0, 0.2)))
    cell.operator = cell.frames.to_controller(HOME)
    cell.run(1.5)
    cell.drive(-1, 0, -1)
    assert cell.arm[:3] == pytest.approx([WORKSPACE[3], 0, 0], abs=1e-3)


def test_an_arm_outside_the_box_is_not_pulled_in_and_goes_only_inward():
    cell = let_go(driving())
    cell.place_arm(make_pose((0.3, 0, 0.7)))
    cell.run(1.5)
    cell.control.clutch()
    heights = []
    for way in (0, 0.05, -0.1, 0.05):
        cell.drive(0, 0, way)
        cell.run(0.3)
        heights.append(cell.arm[2])
    assert heights == pytest.approx([0.7, 0.7, 0.65, 0.65], abs=1e-3)


def test_ordinary_tele_operation_passes_unchanged_to_an_arm_that_lags():
    cell = driving()
    cell.faults["pose"] = backed_up(5)
    cell.run(0.3)
    for t in np.arange(100) * 0.02:  # peaks at 0.9 m/s and 3 rad/s
        share = 1 - np.cos(2 * np.pi * t)
        cell.operator = make_pose(HOME[:3] + [0.14 * share, 0, 0], (0, 0, 0.5 * share))
        cell.step()
        assert geometry.within(cell.commanded, cell.operator, 1e-9, 1e-6)


@pytest.mark.parametrize("messages", [1, 5, 30])
@pytest.mark.parametrize("wild", [geometry.IDENTITY, make_pose((0.6, 0.2, 0.1)), make_pose((0.35, 0, 0.3))])
def test_a_wild_pose_at_a_clutch_moves_nothing(wild, messages):
    cell = let_go(driving())
    cell.faults["pose"] = glitch(wild.tolist(), min(messages, 10) if wild[0] == 0.35 else messages)
    for _ in range(100):
        cell.press(2)
        cell.step()
    assert cell.arbiter.driver == Driver.OPERATOR and cell.steps().max() < 0.001


def test_a_frozen_pose_holds_the_commands_back_and_cannot_be_clutched_on():
    cell = driving()
    cell.faults["pose"] = frozen(restamped=True)
    cell.drive(0.3, 0, 0)
    assert geometry.distance(cell.arm, HOME) == pytest.approx(0.08, abs=0.002)
    with pytest.raises(Refused, match="frozen"):
        let_go(cell).control.clutch()
    del cell.faults["pose"]
    cell.run(1.5)
    cell.control.clutch()
    assert cell.travel(1) < 0.001


def test_a_blocked_arm_is_clutched_where_it_is():
    cell = driving()
    cell.arm_speed = 0
    cell.drive(0.3, 0, 0)
    cell.run(0.3)
    cell.control.clutch()
    cell.run(0.2)
    assert geometry.distance(cell.commanded, HOME) < 0.001
    assert all(
        step <= 1.5 * (b.time - a.time) + 1e-9 for step, a, b in zip(cell.steps(1), cell.commands, cell.commands[1:])
    )


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        (lambda cell: cell.press(1), "aborted"),
        (lambda cell: cell.faults.update(joy=silent), "joystick"),
        (lambda cell: cell.faults.update(joy=frozen()), "joystick"),
        (lambda cell: setattr(cell, "buttons", [0]), "joystick"),
        (lambda cell: cell.faults.update(joy=frozen(), operator=frozen()), "nothing is heard"),
        (lambda cell: cell.faults.update(operator=shifted(-60)), "jumped back"),
        (lambda cell: cell.faults.update(executor=glitch(FAR, 1)), "jumped"),
        (lambda cell: cell.executors.clear(), "executor's poses stopped"),
        (lambda cell: cell.handovers.append(Handover(cell)), "more than one handover"),
    ],
)
def test_a_skill_is_stopped_for_good(cause, words):
    cell = executing(driving(), by_joystick=True)
    cause(cell)
    assert cell.run(2.2, lambda: cell.arbiter.driver == Driver.HOLD) and words in cell.arbiter.message
    cell.run(0.2)
    assert cell.travel(5) == 0 and cell.steps().max() < 0.011 and cell.arbiter.running is None


def test_an_abort_counts_even_from_a_joystick_whose_stamps_are_stuck():
    cell = executing(driving())
    cell.faults["joy"] = lambda _, buttons: (1.0, buttons)
    cell.press(1)
    assert cell.arbiter.driver == Driver.HOLD


def test_a_skill_confirmed_by_service_needs_no_joystick():
    cell = executing(driving())
    cell.faults["joy"] = silent
    assert cell.run(30, lambda: cell.arbiter.driver == Driver.HOLD) and cell.arbiter.message.startswith("success")


@pytest.mark.parametrize(("buttons", "settings"), [([0], {}), ([0, 0, 0], {"abort_button": -1})])
def test_a_joystick_that_cannot_abort_cannot_confirm(buttons, settings):
    cell = driving(**settings)
    cell.buttons = buttons
    cell.offer()
    cell.press(0)
    assert "cannot abort" in cell.arbiter.message and cell.travel(3) < 0.001


def test_hold_to_run():
    cell = driving(hold_button=3, abort_button=-1)
    with pytest.raises(Refused, match="not held"):
        cell.control.confirm(cell.offer())
    cell.buttons[3] = 1
    executing(cell, by_joystick=True)
    cell.buttons[3] = 0
    cell.step()
    assert "released" in cell.arbiter.message and cell.arbiter.driver == Driver.HOLD


@pytest.mark.parametrize("start", [lambda cell: cell, executing])
def test_a_paused_hand_over_acts_on_nothing_that_waited(start):
    cell = start(driving())
    cell.handovers[0].paused = True
    cell.drive(0.09, 0, 0)
    cell.run(0.3)
    cell.press(2)
    cell.handovers[0].paused = False
    assert cell.travel(3) == 0 and cell.arbiter.driver == Driver.HOLD


def test_with_two_hand_overs_neither_drives_until_one_is_gone():
    cell = Cell(shared=True)
    cell.handovers.append(Handover(cell))
    cell.run(2)
    with pytest.raises(Refused, match="more than one handover"):
        cell.control.clutch()
    assert not cell.commands
    del cell.handovers[1]
    cell.run(1.1)
    assert cell.control.clutch() == "the operator drives"


def test_the_wrist_is_not_wound_up_while_the_arm_is_blocked():
    cell = driving()
    cell.arm_speed = 0
    for turn in np.linspace(0, 3, 100):
        cell.operator = make_pose(HOME[:3], (0, 0, turn))
        cell.step()
    assert geometry.angle(cell.commanded, cell.arm) == pytest.approx(0.5, abs=0.01)


def test_a_restarted_executor_does_not_lock_the_operator_out():
    cell = executing(driving())
    cell.executors[0] = Executor(cell)
    cell.run(4.5)
    assert cell.control.clutch() == "the operator drives"


def test_an_executor_that_is_wired_to_the_arm_beside_a_hand_over_stops_both():
    cell = driving()
    cell.executors[0].peers.roles.append("/command_pose")
    assert "more than one node commands /command_pose" in str(cell.execute().error)
    assert cell.arbiter.driver == Driver.HOLD


@pytest.mark.parametrize(("untrained", "driver"), [(False, Driver.EXECUTOR), (True, Driver.OPERATOR)])
def test_only_a_trained_models_alarm_starts_a_skill_without_confirmation(untrained, driver):
    cell = driving(require_confirmation=False)
    cell.control.alarm("mug", cell.control.operator.stamp, needs_confirmation=untrained)
    assert cell.arbiter.driver == driver and bool(cell.arbiter.offer) == untrained
