"""The demo's first act: train the predictor, and teach both skills through the recorder."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core import geometry
from ..core.targets import Target
from ..core.types import Array
from ..intent.data.trials import ReachData
from ..intent.options import TrainOptions
from ..intent.training.train import train
from ..io.files import write_whole
from ..io.intent_model import save_intent_model
from ..io.reach_data import write_reach_data
from ..io.runs import read_runs
from ..io.scenes import write_scene
from ..io.skill_model import save_skill
from ..io.targets import targets_csv
from ..nodes.keyframe_recorder import KeyframeRecorder
from ..nodes.simulator import Simulator
from ..nodes.support.demo_runner import DemoRunner, set_parameters
from ..sim.operator import simulate_reaches
from ..sim.scene import FINGER_TRAVEL, SCENES, TARGETS
from ..sim.tabletop import HOME, Tabletop
from ..sim.teachers import TEACHERS
from ..sim.trials import GUIDED
from ..skill.execution import motion
from ..skill.learning.learn import learn_skill
from ..skill.model import Skill
from ..skill.options import LearnOptions

APPROACH = {
    "box": geometry.make_pose((0, 0, 0.16)),
    "red": geometry.make_pose((0, 0, 0.04)),
    "green": geometry.make_pose((0, 0, 0.04)),
}
"""Where the operator takes the hand, from each target's tag."""


def train_predictor(runner: DemoRunner, table: Tabletop) -> None:
    trials, skills = [], {target: skill for skill, target in TARGETS.items()}
    for number in range(10):
        table.reset(100 + number)
        targets = [Target(name, table.layout[name], skill=skills.get(name, "")) for name in APPROACH]
        aims = [replace(target, pose=geometry.compose(target.pose, APPROACH[target.label])) for target in targets]
        trials += [
            replace(trial, targets=targets, operator=f"operator_{number + 1}")
            for trial in simulate_reaches(1, 4, number, aims, HOME, delayed=False)
        ]
    runner.say(f"Training the predictor on {len(trials)} simulated reaches by 10 operators")
    write_reach_data(runner.out / "reaches", ReachData(trials, targets, "world"))
    write_whole(runner.out / "targets.csv", targets_csv(targets))
    save_intent_model(runner.out / "intent.yaml", replace(train(trials, targets, TrainOptions()), frame="world"))


def teach_skills(runner: DemoRunner, simulator: Simulator) -> list[Skill]:
    recorder = runner.start(KeyframeRecorder, output=str(runner.out / "runs"), teacher=TEACHERS[0].name)
    with runner.aside(recorder):  # it waits for a new image, so the simulator must go on meanwhile
        folders = {
            name: [_demonstrate(runner, simulator, recorder, name, seed) for seed in range(4)] for name in SCENES
        }
    runner.end(recorder)
    skills = []
    for name, scene in SCENES.items():
        write_scene(runner.out / f"{name}_scene.yaml", scene.objects)
        skills.append(
            skill := learn_skill(
                [run for folder in folders[name] for run in read_runs(folder)], scene, LearnOptions(name)
            )
        )
        save_skill(runner.out / "skills" / f"{name}.yaml", skill)
        assert skill.objects and skill.action
        runner.say(
            f"Learned {name}: {len(skill.action.waypoints)} waypoints, {len(skill.objects.states)} states. "
            + " ".join(skill.notes)
        )
    return skills


def _demonstrate(runner: DemoRunner, simulator: Simulator, recorder: KeyframeRecorder, skill: str, seed: int) -> Path:
    table, teacher = simulator.table, TEACHERS[0]
    set_parameters(simulator, seed=seed, teacher_side=teacher.side, speed=10.0, camera_rate=2.5)
    set_parameters(recorder, skill=skill, target=TARGETS[skill])
    runner.call("simulator/reset")
    _follow(runner, table, np.tile(HOME, (150, 1)))
    runner.call("recorder/start")
    here, was_open = HOME, True
    for pose, opened in teacher.keyframes(skill, table.layout, table.rng):
        _follow(runner, table, np.concatenate([motion.stream(np.array([here, pose]), GUIDED), np.tile(pose, (15, 1))]))
        if opened != was_open:
            runner.grip(FINGER_TRAVEL * opened)
        runner.call("recorder/keyframe")
        here, was_open = pose, opened
    folder = Path(runner.call("recorder/finish"))
    runner.say(f"Taught {skill}, demonstration {seed + 1} of 4")
    return folder


def _follow(runner: DemoRunner, table: Tabletop, poses: Array) -> None:
    begun = table.time
    while (row := round((table.time - begun) / motion.PERIOD)) < len(poses):
        runner.send("command_pose", poses[row], now := table.time)
        runner.until(lambda: table.time > now, "the simulator")
