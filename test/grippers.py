"""Stand-ins for gripper drivers. Each does what its source does, in its own joint's units."""


class Goal:
    accepted, done, succeeded, stalled = True, False, False, False

    def __init__(self, driver, position):
        self._driver, self.position, self.age, self.cancelled = driver, position, 0.0, False

    def cancel(self):
        if not self.done:
            self.done = self.cancelled = True
            self._driver.halt()


class PositionGripper:
    """ros2_controllers' gripper controller: it moves toward the goal, and answers when it is there or has stalled."""

    joint, open, closed, travel_time = "finger", 0.04, 0.0, 0.4

    def __init__(self, opening=1.0):
        self.opening = self.aim = opening
        self.between = 0.0
        """The opening at which the fingers meet something."""
        self.stuck, self.goals, self.narrowest = False, [], opening

    @property
    def position(self):
        return self.closed + self.opening * (self.open - self.closed)

    def send(self, position):
        if self.goals and not self.goals[-1].done:
            self.goals[-1].done = True
        self.goals.append(goal := Goal(self, position))
        self.aim = self.wanted = (position - self.closed) / (self.open - self.closed)
        return goal

    def halt(self):
        self.aim = self.opening

    def advance(self, seconds):
        end = max(self.aim, min(self.between, self.opening))
        if not self.stuck:
            most = seconds / self.travel_time
            self.opening += min(max(end - self.opening, -most), most)
        self.narrowest = min(self.narrowest, self.opening)
        if self.goals and not (goal := self.goals[-1]).done:
            goal.age += seconds
            self.answer(goal, abs(self.opening - end) < 1e-9 and not self.stuck)

    def answer(self, goal, stopped):
        goal.done = goal.succeeded = stopped
        goal.stalled = stopped and abs(self.opening - self.wanted) > 0.01


class Robotiq(PositionGripper):
    """Its driver reports no velocity, so the controller sees a stall after 50 ms, and calls that success."""

    joint, open, closed, travel_time = "robotiq_85_left_knuckle_joint", 0.0, 0.79, 1.0

    def answer(self, goal, stopped):
        goal.done = goal.succeeded = goal.stalled = goal.age >= 0.05


class FrankaHand(PositionGripper):
    """A width over 0.1 mm under the present one is a grasp, which closes until contact and fails 5 mm from its goal."""

    joint, width = "fr3_finger_joint1", 0.08

    def send(self, position):
        goal = super().send(position)
        if not 0 <= self.wanted <= 1:
            goal.done = True
            self.halt()
        elif (self.opening - self.wanted) * self.width > 1e-4:
            self.aim = 0.0
        return goal

    def answer(self, goal, stopped):
        goal.done, goal.succeeded = stopped, stopped and abs(self.opening - self.wanted) * self.width <= 0.005
