"""Whether an input is fresh. Every live input is judged here, once, where it enters."""

from __future__ import annotations

import itertools
import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

TIME_JUMP = 0.5
"""A stamp this many seconds before the last one means that time started again, as in a looped bag."""
RESYNC = 1.0
"""Seconds for which stamps that jumped back must keep advancing before they count again."""
DELAY_PERIOD, DELAY_DRIFT = 10.0, 0.1
"""A longer delay becomes the usual one when it has stayed within DELAY_DRIFT seconds over two such periods."""
FROZEN = "its value is the same as before, which a sensor with noise never gives"
AFTER_PAUSE = 1.0
"""Seconds after a pause in which requests are refused, because they may have waited in a queue."""


@dataclass(frozen=True)
class Clock:
    """`steady` times silences, so that a stopped simulator is noticed. Motion follows `simulated`, if there is one."""

    steady: Callable[[], float] = time.monotonic
    simulated: Callable[[], float] | None = None

    def now(self) -> float:
        return (self.simulated or self.steady)()


class Watchdog:
    """One source of readings.

    A reading is fresh if its stamp advances, and it is at most `timeout` later than the source's usual delay. That
    delay is the least `receipt - stamp` seen, so a clock with an offset does no harm, and a queue that backs up shows.
    A source whose stamps are all zero is timed by receipt. With `strict` off, only repeated stamps are refused: that
    is for sources whose stamps are matched with another's afterwards.
    """

    def __init__(self, name: str, timeout: float, clock: Clock, required: bool = True, strict: bool = True) -> None:
        self.name, self.timeout, self.required = name, timeout, required
        self.count = self.restarts = 0
        self.stamp = 0.0
        """The newest that was taken."""
        self.detail = ""
        """Why the last reading was refused, if it was."""
        self.dropped: Counter[str] = Counter()
        self._clock, self._strict = clock, strict
        self._fresh_at = self._period_began = clock.steady()
        self._usual_delay = self._least_delay = self._least_before = math.inf
        self._leads: deque[tuple[float, float]] = deque(maxlen=3)
        """When the last readings came, and by how much their stamps led the local clock."""
        self._before_jump: tuple[float, float] | None = None
        self._earlier: tuple[float, float] | None = None

    def accept(self, stamp: float, waited: float = 0.0) -> bool:
        """Judges a reading that came `waited` seconds ago, and counts it if it is fresh."""
        if (lateness := self.judge(stamp, waited)) is not None:
            self.heard(lateness)
        return lateness is not None

    def judge(self, stamp: float, waited: float = 0.0) -> float | None:
        """Seconds by which a reading is late, or None if it is not fresh. Call `heard` if its value is good too."""
        if stamp == 0:
            if self.stamp and self.age < RESYNC:
                self.refuse("its stamp is zero")
                return None
            self.stamp, self._usual_delay = 0.0, math.inf
            return 0.0
        if self.stamp and stamp <= self.stamp and not self._may_go_back(stamp):
            self.refuse("its stamp is repeated" if stamp == self.stamp else "its stamp goes back")
            return None
        delay = self._clock.now() - waited - stamp
        self._leads.append((stamp + delay, -delay))
        if self._clock.simulated:
            delay = max(delay, 0.0)  # /clock may come after the reading that it stamps
        jumped = self.stamp and delay < self._usual_delay - TIME_JUMP
        self._before_jump, self._earlier = (self.stamp, self._usual_delay) if jumped else None, None
        self.stamp = stamp
        lateness = delay - self._learn_delay(delay) if self._strict else 0.0
        if lateness > self.timeout:
            self.refuse("it comes late: a queue has backed up, or the stamps are simulated and use_sim_time is not set")
            return None
        return lateness

    def heard(self, lateness: float = 0.0, count: int = 1) -> None:
        then = self._clock.steady() - lateness
        self._fresh_at = max(self._fresh_at, then) if self.count else then
        self.count, self.detail = self.count + count, ""

    def refuse(self, why: str) -> None:
        self.detail = f"the last message was dropped because {why}"
        self.dropped[f"messages on {self.name}, each because {why}"] += 1

    @property
    def age(self) -> float:
        """Seconds since the last fresh reading, or since the start."""
        return self._clock.steady() - self._fresh_at

    @property
    def fresh(self) -> bool:
        return self.count > 0 and self.age <= self.timeout

    @property
    def seen(self) -> bool:
        """Whether anything has come, fresh or not."""
        return bool(self.count or self.dropped)

    @property
    def stale(self) -> bool:
        """Whether fresh readings are expected, and missing."""
        return (self.required or self.seen) and self.age > self.timeout

    @property
    def silence(self) -> str:
        text = f"nothing on {self.name} for {self.age:.1f} s" if self.count else f"nothing on {self.name} yet"
        return f"{text}: {self.detail}" if self.detail else text

    def stamp_now(self) -> float:
        """The stamp that a reading would have if it came now."""
        leads = (lead for came, lead in self._leads if abs(self._leads[-1][0] - came) < TIME_JUMP)
        return self._clock.now() + max(leads, default=math.nan)

    def _may_go_back(self, stamp: float) -> bool:
        """Whether an earlier stamp is right, because the last one was wild or the clock has started again."""
        if stamp > self.stamp - TIME_JUMP:
            return False
        now = self._clock.steady()
        if self._before_jump and stamp > self._before_jump[0]:
            self._usual_delay = self._least_delay = self._before_jump[1]
        else:
            since = self._earlier[1] if self._earlier and stamp > self._earlier[0] else now
            self._earlier = stamp, since
            if self._strict and now - since < RESYNC:
                return False
            self._usual_delay = self._least_delay = math.inf
            self.restarts += 1
        self._leads.clear()
        return True

    def _learn_delay(self, delay: float) -> float:
        self._least_delay = min(self._least_delay, delay)
        if (now := self._clock.steady()) - self._period_began > DELAY_PERIOD:
            if abs(self._least_delay - self._least_before) < DELAY_DRIFT:
                self._usual_delay = self._least_delay
            self._period_began, self._least_before, self._least_delay = now, self._least_delay, delay
        self._usual_delay = min(self._usual_delay, delay)
        return self._usual_delay


class NoiseDetector:
    """Tells a frozen sensor from a still one: a sensor with noise never gives the same value twice.

    One that repeats itself before it has shown noise is simulated, rounded or filtered, and is not doubted, unless it
    then goes for very long without a repeat.
    """

    WINDOW, REVERSALS, AFTER_REPEAT = 16, 6, 5000

    def __init__(self) -> None:
        self._recent: deque[Sequence[float]] = deque(maxlen=self.WINDOW)
        self._noisy, self._until_judged = False, self.WINDOW

    def frozen(self, values: Sequence[float]) -> bool:
        """Takes the next reading's x, y and z."""
        if self._recent and values == self._recent[-1]:
            self._until_judged = self.AFTER_REPEAT
            return self._noisy
        self._recent.append(values)
        self._until_judged -= 1
        if not (self._noisy or self._until_judged):
            # Noise turns back in two steps of three, on every axis. Smooth motion seldom does.
            steps = [[b - a for a, b in itertools.pairwise(axis)] for axis in zip(*self._recent)]
            self._noisy = all(sum(a * b < 0 for a, b in itertools.pairwise(axis)) >= self.REVERSALS for axis in steps)
            self._until_judged = self.WINDOW // 4
        return False


class PauseDetector:
    """Notices that this process has not run for a while, as after Ctrl-Z, a breakpoint or swapping."""

    def __init__(self, timeout: float, clock: Clock) -> None:
        self._timeout, self._clock = timeout, clock
        self._ran, self._woke = math.inf, -math.inf

    def tick(self) -> None:
        now = self._clock.steady()
        if now - self._ran > self._timeout:
            self._woke = now
        self._ran = now

    @property
    def paused(self) -> bool:
        """Whether a pause has just ended."""
        self.tick()
        return self._ran - self._woke < AFTER_PAUSE
