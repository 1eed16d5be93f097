"""The simulated table: physics, a lagging controller, an imperfect camera and tag detector, and the truth."""

from __future__ import annotations

import os
from collections.abc import Iterator

import cv2
import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.types import Array
from ..locator.camera import Camera
from .scene import FINGER_TRAVEL, GREYS, HEIGHT, MODEL, WIDTH
from .tasks import TASKS

HOME = geometry.make_pose((0.27, 0, 0.2))
OBJECTS = ("box", "red", "green")
FINGERS = {"left", "right"}
LAG = 0.08
"""The controller's time constant, in seconds."""
_AREAS = {
    "box": ((0.42, 0.17, 0), (0.52, 0.25, 0)),
    "red": ((0.45, -0.25, 0.015), (0.55, -0.15, 0.015)),
    "green": ((0.33, -0.17, 0.015), (0.38, -0.05, 0.015)),
}


class Tabletop:
    def __init__(self, seed: int, grey: bool = False) -> None:
        """With `grey`, the objects have no hue."""
        os.environ.setdefault("MUJOCO_GL", "egl")
        try:
            import mujoco
        except ModuleNotFoundError:
            raise
        except (AttributeError, ImportError, OSError, RuntimeError) as error:
            raise _no_gl(error) from error
        self._mujoco = mujoco
        self.model = mujoco.MjModel.from_xml_string(MODEL)
        for name, shade in GREYS.items() if grey else ():
            self.model.geom_rgba[self.model.geom_bodyid == self.model.body(name).id, :3] = shade
        self.data = mujoco.MjData(self.model)
        self._renderer = None
        self._noise = np.random.default_rng(0).normal(0, 3, (2 * HEIGHT, WIDTH, 3)).astype(np.int8)
        self.time = 0.0
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """A new layout, light and controller error, with the hand at home."""
        self.rng = rng = np.random.default_rng(seed)
        self._mujoco.mj_resetData(self.model, self.data)
        for name, (low, high) in _AREAS.items():
            self.put(name, geometry.make_pose(rng.uniform(low, high), (0, 0, rng.uniform(-0.35, 0.35))))
        self.model.dof_frictionloss[self.model.joint("lid").dofadr], self.model.actuator_forcerange[:] = 0.001, (-8, 8)
        self.put("hand", HOME)
        self.data.joint("lid").qpos[0] = 1.95
        self.data.joint("left").qpos[0] = self.data.joint("right").qpos[0] = self.finger_goal = FINGER_TRAVEL
        self.command, self._servo = HOME.copy(), HOME.copy()
        self._sag = np.append(rng.normal([0, 0, -0.001], 0.001), np.zeros(4))
        self.model.light_pos[0, :2] = [0.45, 0] + rng.uniform(-0.45, 0.45, 2)
        self._gains = rng.uniform(0.8, 1.15) * rng.uniform(0.94, 1.06, 3)
        self.tag_errors = {name: np.zeros(7) for name in OBJECTS}
        self.teacher_side = 0
        """1 or -1 while a teacher guides the hand from that side."""
        self.advance(0.1)
        self.layout = {name: self.pose(name) for name in OBJECTS}

    def advance(self, seconds: float) -> None:
        for _ in range(round(seconds / 0.01)):
            self._servo = geometry.blend(self._servo, self.command + self._sag, 1 - np.exp(-0.01 / LAG))
            self.data.mocap_pos[0], self.data.mocap_quat[0] = self._servo[:3], self._servo[[6, 3, 4, 5]]
            self.data.ctrl[:] = self.finger_goal
            self._mujoco.mj_step(self.model, self.data, 5)
            self.time += 0.01

    def pose(self, name: str) -> Array:
        """The true pose of an object, or of the hand."""
        return self.data.joint(name).qpos[[0, 1, 2, 4, 5, 6, 3]]

    def put(self, name: str, pose: Array) -> None:
        self.data.joint(name).qpos[:] = pose[[0, 1, 2, 6, 3, 4, 5]]

    @property
    def finger(self) -> float:
        return float(self.data.joint("left").qpos[0])

    @property
    def finger_resting(self) -> bool:
        return bool(abs(self.data.joint("left").qvel[0]) < 0.003)

    def touching(self, name: str) -> set[str]:
        """The bodies that touch this one. The table is "world"."""
        pairs = self.model.geom_bodyid[self.data.contact.geom]
        bodies = pairs[(pairs == self.model.body(name).id).any(1)]
        return {self.model.body(body).name for body in set(bodies.flat)} - {name}

    def tags(self) -> dict[str, Array]:
        """The objects' poses, as a detector would report them."""
        return {
            name: geometry.compose(
                self.pose(name) + self.tag_errors[name],
                geometry.make_pose(self.rng.normal(0, 0.001, 3), self.rng.normal(0, 0.01, 3)),
            )
            for name in OBJECTS
        }

    def look(self) -> Array:
        """A BGR image, with flicker and sensor noise."""
        if self._renderer is None:
            try:
                self._renderer = self._mujoco.Renderer(self.model, HEIGHT, WIDTH)
            except Exception as error:  # each GL back end fails in its own way
                raise _no_gl(error) from error
        assert self._renderer
        self.data.mocap_pos[1] = self.pose("hand")[:3] if self.teacher_side else (0, 0, -5)
        self.data.mocap_quat[1] = (1, 0, 0, 0) if self.teacher_side > 0 else (0.2, 0, 0, -0.98)
        self._mujoco.mj_forward(self.model, self.data)
        self._renderer.update_scene(self.data, "overhead")
        image = cv2.transform(self._renderer.render(), np.diag(self._gains * self.rng.uniform(0.96, 1.04))[::-1])
        row = self.rng.integers(HEIGHT)
        return cv2.add(image, self._noise[row : row + HEIGHT], dtype=cv2.CV_8U)

    @property
    def camera(self) -> Camera:
        """As a driver and a calibration would give it."""
        own, turn = self.model.camera("overhead"), geometry.from_rotation_vector(np.array([np.pi, 0, 0]))
        focal = HEIGHT / 2 / np.tan(np.radians(own.fovy[0]) / 2)
        matrix = np.array([[focal, 0, (WIDTH - 1) / 2], [0, focal, (HEIGHT - 1) / 2], [0, 0, 1]])
        return Camera(
            (WIDTH, HEIGHT), matrix, np.zeros(5), np.r_[own.pos, geometry.multiply(own.quat[[1, 2, 3, 0]], turn)]
        )

    def points(self, skill: str) -> dict[str, tuple[int, int]]:
        """The pixel (x, y) at the middle of each of the skill's objects, as a user would point. It may be hidden."""
        camera = self.data.camera("overhead")
        focal = HEIGHT / 2 / np.tan(np.radians(self.model.camera("overhead").fovy[0]) / 2)
        points = {}
        for name in TASKS[skill].objects:
            right, up, back = (self.data.body(name).xipos - camera.xpos) @ camera.xmat.reshape(3, 3)
            points[name] = (int(WIDTH / 2 - focal * right / back), int(HEIGHT / 2 + focal * up / back))
        return points

    def boxes(self) -> Iterator[tuple[Array, Array, tuple[float, float, float, float]]]:
        """The pose, size and colour of a box around each solid part, for drawing."""
        model, data, turn = self.model, self.data, np.zeros(4)
        for i in np.flatnonzero((model.geom_contype > 0) & (model.geom_bodyid > 0)):
            self._mujoco.mju_mat2Quat(turn, data.geom_xmat[i])
            red, green, blue, _ = model.geom_rgba[i].tolist()
            yield (
                np.r_[data.geom_xpos[i], turn[[1, 2, 3, 0]]].round(3),
                2 * model.geom_aabb[i, 3:],
                (red, green, blue, 1.0),
            )

    def worked(self, skill: str) -> bool:
        """The truth, from the simulator's state alone."""
        return TASKS[skill].worked(self)

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()


def _no_gl(error: Exception) -> InputError:
    return InputError(
        f"the simulator's camera needs a GL library ({error}): sudo apt install libegl1 libegl-mesa0 libgl1-mesa-dri"
    )
