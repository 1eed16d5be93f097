"""The operator's buttons."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.freshness import Watchdog
from .options import HandoverSettings


class Joystick:
    def __init__(self, settings: HandoverSettings, watchdog: Watchdog) -> None:
        self.watchdog, self._settings = watchdog, settings
        self._down: set[int] | None = None
        self._buttons = 0

    def update(self, stamp: float, buttons: Sequence[int]) -> set[int]:
        """The buttons that went down with this message. None do in the first, or in one that is not fresh."""
        if not self.watchdog.accept(stamp):
            return set()
        down = {i for i, value in enumerate(buttons) if value}
        same_device = self._down is not None and len(buttons) == self._buttons
        pressed = down - (self._down or set()) if same_device else set()
        self._down, self._buttons = down, len(buttons)
        return pressed

    @property
    def held(self) -> bool:
        """Whether the hold-to-run button is down, if there is one."""
        button = self._settings.hold_button
        return button < 0 or (self.watchdog.fresh and button in (self._down or ()))

    @property
    def problem(self) -> str:
        """Says so if this joystick could start a skill, and not stop it."""
        settings, buttons = self._settings, range(self._buttons)
        if settings.abort_button in buttons or settings.hold_button in buttons:
            return ""
        return (
            f"the joystick cannot abort, so it may not confirm: it has {self._buttons} buttons, and abort_button is "
            f"{settings.abort_button}; set abort_button or hold_button"
        )

    @property
    def can_confirm(self) -> bool:
        return self._settings.confirm_button in range(self._buttons)
