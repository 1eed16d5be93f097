"""Front ends with one key for each action: `skill teach` and `console`."""

from __future__ import annotations

import os
import select
import sys
import termios
import tty
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters
from std_srvs.srv import Trigger

from ..core.errors import InputError, Refused, listing
from ..core.gripper import JOINT_RANGE, given_range
from ..core.options import WorldSettings
from ..msg import ControlState
from ..nodes.support import qos
from ..nodes.support.client import Client, ros
from ..srv import Confirm

Actions = dict[str, tuple[str, Callable[[], str]]]
_NAMED = {"space": " ", "enter": "\n", "tab": "\t"}
_DRIVERS = {ControlState.HOLD: "HOLD", ControlState.OPERATOR: "YOU DRIVE", ControlState.EXECUTOR: "ROBOT DRIVES"}


def teach(arguments: Namespace) -> None:
    with ros():
        client = Client("teach", arguments.namespace)
        try:
            values = client.ask(
                "keyframe_recorder/get_parameters", GetParameters, names=["gripper_open", "gripper_closed"]
            ).values
        except Refused as refusal:
            raise InputError(f"{refusal} Start it with: ros2 launch robonaut_predict teach.launch.py") from None
        opened, closed = (value.double_value or float(value.integer_value) if value.type else None for value in values)
        known = given_range(WorldSettings(gripper_open=opened, gripper_closed=closed)) or JOINT_RANGE

        def grip(position: float) -> str:
            return f"gripper at {client.grip(position, arguments.gripper_action):.3f}"

        def open_fingers() -> str:
            """A goal a little under the present width would be a grasp to Franka's Hand."""
            measured = client.ask("recorder/opening")
            if measured.success and measured.message != "None" and float(measured.message) >= 1:
                return "the gripper is open already"
            return grip(known.open)

        keys = {
            "start": "s",
            "keyframe": "space",
            "trajectory": "t",
            "undo": "u",
            "finish": "f",
            "discard": "d",
            "capture_background": "b",
        }
        actions: Actions = {name: (key, partial(client.call, f"recorder/{name}")) for name, key in keys.items()}
        serve(
            client,
            actions | {"open": ("o", open_fingers), "close": ("c", partial(grip, known.closed))},
            arguments.keys,
        )


def console(arguments: Namespace) -> None:
    shown = ControlState()

    def show(state: ControlState) -> None:
        nonlocal shown
        if (state.driver, state.offer_id, state.message) != (shown.driver, shown.offer_id, shown.message):
            print(f"[{'CONFIRM?' if state.offer_id else _DRIVERS[state.driver]}] {state.message}", flush=True)
            if state.offer_id != shown.offer_id:
                keys.forget()  # a key pressed before an offer was on the screen is no answer to it
        shown = state

    def send(name: str, request: Any) -> str:
        """Waits for nothing, so that an abort never queues behind a call that the link has lost."""
        if not callers[name].service_is_ready():
            raise Refused("the hand-over cannot be reached")
        pending.append(future := callers[name].call_async(request))
        future.add_done_callback(lambda done: _report(name, done.result().message, done.result().success))
        return ""

    with ros():
        client, keys, pending = Client("console", arguments.namespace), _Keys(), list[Any]()
        callers = {
            name: client.caller(f"handover/{name}", kind)
            for name, kind in (("confirm", Confirm), ("abort", Trigger), ("clutch", Trigger))
        }
        client.create_subscription(ControlState, "handover/state", show, qos.STATE)
        client.wait(lambda: all(caller.service_is_ready() for caller in callers.values()), 5)
        actions: Actions = {
            "confirm": ("enter", lambda: send("confirm", Confirm.Request(offer_id=shown.offer_id))),
            "abort": ("space", partial(send, "abort", Trigger.Request())),
            "clutch": ("c", partial(send, "clutch", Trigger.Request())),
        }
        serve(client, actions, arguments.keys, keys)
        client.wait(lambda: all(future.done() for future in pending), 5)
        client.wait(bool, 0.1)


def _report(name: str, message: str, success: bool = True) -> None:
    if message:
        print(f"{name}: {message}" if success else f"\a{name} REFUSED: {message}", flush=True)


class _Keys:
    def __init__(self) -> None:
        self.stale = ""

    def forget(self) -> None:
        while key := self._read():
            self.stale += key

    def next(self) -> tuple[str, bool]:
        """A key or "", and whether it was pressed before the last `forget`."""
        key, self.stale = self.stale[:1], self.stale[1:]
        return (key, True) if key else (self._read(), False)

    def _read(self) -> str:
        if self.stale.endswith("\x04") or not select.select([sys.stdin], [], [], 0)[0]:
            return ""
        return os.read(sys.stdin.fileno(), 1).decode(errors="replace").lower() or "\x04"


def serve(client: Client, actions: Actions, changes: str, keys: _Keys | None = None) -> None:
    keys, bound = keys or _Keys(), {name: key for name, (key, _) in actions.items()} | {"quit": "q"}
    for name, _, key in (change.strip().lower().partition("=") for change in changes.split(",") if change):
        if name not in bound or len(_NAMED.get(key, key)) != 1:
            raise InputError(
                f"--keys takes ACTION=KEY, with one of {listing(bound)} and one character, space, enter or tab"
            )
        bound = {other: old for other, old in bound.items() if old != key} | {name: key}
    print("   ".join(f"[{key}] {name.replace('_', ' ')}" for name, key in bound.items()), flush=True)
    names = {_NAMED.get(key, key): name for name, key in bound.items()} | {"\x04": "quit"}
    with _single_keys():
        while True:
            client.spinner.spin_once(timeout_sec=0.02)
            key, stale = keys.next()
            if (name := names.get(key, "")) == "quit":
                return
            if name and not (stale and name == "confirm"):
                try:
                    _report(name, actions[name][1]())
                except Refused as refusal:
                    _report(name, str(refusal), success=False)


@contextmanager
def _single_keys() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
