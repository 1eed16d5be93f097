"""The tabletop's MuJoCo model: a hinged box, two blocks, a floating gripper, a teacher's arm and a camera."""

from __future__ import annotations

import numpy as np

from .tasks import TASKS

WIDTH, HEIGHT = 640, 480
FINGER_TRAVEL = 0.04
DEMO_SKILLS = ("close_box", "place_blocks")
"""The demo and the simulator node have one skill for each target. The studies use all of TASKS."""
SCENES = {name: TASKS[name].scene for name in DEMO_SKILLS}
TARGETS = {name: TASKS[name].target for name in DEMO_SKILLS}
GREYS = {"red": 0.55, "green": 0.08, "box": 0.82, "lid": 0.4}
"""Steel, black plastic, and a light box with a darker lid. The objects keep their names."""
HEIGHTS = {"box": 0.05, "red": 0.032, "green": 0.03}
"""Metres, as a user would measure them for the locator."""
WORKSPACE = (0.1, -0.4, 0.0, 0.8, 0.4, 0.45)


def _half_cylinder() -> str:
    """The paper's semi-circular block, with its flat ends toward the fingers."""
    return " ".join(
        f"{0.028 * np.cos(a):.4f} {y} {0.032 * np.sin(a) - 0.015:.4f}"
        for y in (-0.016, 0.016)
        for a in np.linspace(0, np.pi, 11)
    )


def _finger(name: str, side: int) -> str:
    return f"""<body name="{name}" pos="0 0 0.03" gravcomp="1">
      <joint name="{name}" type="slide" axis="0 {side} 0" range="0 {FINGER_TRAVEL}" damping="30" armature="0.1"/>
      <geom type="box" size="0.008 0.004 0.04" pos="0 {side * 0.004} 0" mass="0.05" rgba=".2 .2 .22 1" condim="4"
            friction="1.5 0.02 0.001"/></body>"""


def _marks() -> str:
    """Scuffs and tape, as on any bench; one piece has the lid's colour."""
    places = np.random.default_rng(3).uniform([0.14, -0.42, 0], [0.78, 0.42, 3], (26, 3))
    marks = [
        f'<geom class="paint" size="0.012 0.004 0.0002" pos="{x} {y} 0.0002" euler="0 0 {turn}" rgba=".25 .24 .23 1"/>'
        for x, y, turn in places
    ]
    return "".join(marks) + '<geom class="paint" size="0.02 0.012 0.0003" pos="0.68 -0.3 0" rgba=".1 .3 .8 1"/>'


MODEL = f"""<mujoco>
<compiler angle="radian"/>
<option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="10"/>
<visual><global offwidth="{WIDTH}" offheight="{HEIGHT}"/>
  <quality shadowsize="1024" offsamples="0" numslices="12" numstacks="6"/>
  <headlight ambient=".38 .38 .38" diffuse=".15 .15 .15" specular="0 0 0"/></visual>
<statistic center="0.45 0 0.1" extent="0.6"/>
<default><geom solref="0.005 1"/>
  <default class="paint"><geom type="box" contype="0" conaffinity="0"/></default>
  <default class="wall"><geom type="box" rgba=".9 .75 .1 1" mass="0.4"/></default></default>
<asset><mesh name="half" vertex="{_half_cylinder()}"/></asset>
<worldbody>
  <light name="lamp" pos="0.45 0 1.5" dir="0 0 -1" cutoff="50" exponent="0" diffuse=".5 .5 .5" specular="0 0 0"/>
  <camera name="overhead" pos="0.82 0 0.85" xyaxes="0 1 0 -0.917 0 0.399" fovy="38"/>
  <geom type="plane" size="0.8 0.8 1" pos="0.4 0 0" rgba=".68 .64 .58 1"/>
  {_marks()}
  <body name="box"><freejoint name="box"/>
    <geom class="wall" size="0.05 0.06 0.002" pos="0 0 0.002"/>
    <geom class="wall" size="0.003 0.06 0.025" pos="0.047 0 0.025"/>
    <geom class="wall" size="0.003 0.06 0.025" pos="-0.047 0 0.025"/>
    <geom class="wall" size="0.05 0.003 0.025" pos="0 0.057 0.025"/>
    <geom class="wall" size="0.05 0.003 0.025" pos="0 -0.057 0.025"/>
    <body name="lid" pos="-0.05 0 0.053">
      <joint name="lid" axis="0 -1 0" range="0 1.95" damping="0.002" frictionloss="0.001" armature="0.0001"/>
      <geom type="box" size="0.052 0.062 0.003" pos="0.052 0 0" mass="0.04" rgba=".12 .32 .85 1" friction="0.3"/>
    </body></body>
  <body name="red"><freejoint name="red"/><geom type="mesh" mesh="half" mass="0.04" rgba=".85 .1 .1 1"/></body>
  <body name="green"><freejoint name="green"/>
    <geom type="box" size="0.024 0.016 0.015" mass="0.04" rgba=".1 .7 .2 1"/></body>
  <body name="servo" mocap="true"/>
  <body name="hand" gravcomp="1"><freejoint name="hand"/>
    <geom type="box" size="0.012 0.05 0.01" pos="0 0 0.08" mass="0.5" rgba=".85 .85 .86 1"/>
    <geom type="capsule" fromto="0 0 0.09 0 0 0.2" size="0.02" mass="0.2" rgba=".8 .8 .82 1"/>
    <geom class="paint" type="capsule" fromto="0 0 0.2 -0.3 0 0.4" size="0.024" mass="0" rgba=".8 .8 .82 1"/>
    {_finger("left", 1)}{_finger("right", -1)}</body>
  <body name="teacher" mocap="true" pos="0 0 -5">
    <geom class="paint" type="capsule" fromto="0 0 0.15 0.04 0.12 0.17" size="0.028" rgba=".85 .62 .5 1"/>
    <geom class="paint" type="capsule" fromto="0.04 0.12 0.17 0.1 0.5 0.25" size="0.036" rgba=".3 .28 .36 1"/></body>
</worldbody>
<equality><weld body1="servo" body2="hand" solref="0.02 1"/><joint joint1="left" joint2="right"/></equality>
<actuator><position joint="left" kp="1500" forcerange="-8 8"/>
  <position joint="right" kp="1500" forcerange="-8 8"/></actuator>
</mujoco>"""
