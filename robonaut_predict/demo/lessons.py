"""The demo's first act: train the predictor, and teach both skills through the recorder."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core import geometry
from ..core.targets import Target
from ..core.types import Array
from ..intent.options import TrainOptions
from ..intent.training.train import train
from ..io.files import write_whole
from ..io.intent_model import save_intent_model
from ..io.reach_data import ReachData, write_reach_data
from ..io.runs import read_runs
from ..io.scenes import write_scene
from ..io.skill_model import save_skill
from ..io.tracks import targets_csv
from ..nodes.keyframe_recorder import KeyframeRecorder
from ..nodes.simulator import Simulator
from ..nodes.support.stage import Stage, set_parameters
from ..sim.operator import simulate_reaches
from ..sim.scene import FINGER_TRAVEL, SCENES, TARGETS
from ..sim.tabletop import HOME, Tabletop
from ..sim.teachers import TEACHERS
from ..sim.trials import GUIDED
from ..skill.execution import motion
from ..skill.learning.learn import learn
from ..skill.model import Skill
from ..skill.options import LearnOptions

APPROACH = {
    "box": geometry.make_pose((0, 0, 0.16)),
    "red": geometry.make_pose((0, 0, 0.04)),
    "green": geometry.make_pose((0, 0, 0.04)),
}
"""Where the operator takes the hand, from each target's tag."""


def train_predictor(stage: Stage, table: Tabletop) -> None:
    trials, skills = [], {target: skill for skill, target in TARGETS.items()}
    for number in range(10):
        table.reset(100 + number)
        targets = [Target(name, table.layout[name], skill=skills.get(name, "")) for name in APPROACH]
        aims = [replace(target, pose=geometry.compose(target.pose, APPROACH[target.label])) for target in targets]
        trials += [
            replace(trial, targets=targets, operator=f"operator_{number + 1}")
            for trial in simulate_reaches(1, 4, number, aims, HOME, delayed=False)
        ]
    stage.say(f"Training the predictor on {len(trials)} simulated reaches by 10 operators")
    write_reach_data(stage.out / "reaches", ReachData(trials, targets, "world"))
    write_whole(stage.out / "targets.csv", targets_csv(targets))
    save_intent_model(stage.out / "intent.yaml", replace(train(trials, targets, TrainOptions()), frame="world"))


def teach_skills(stage: Stage, simulator: Simulator) -> list[Skill]:
    recorder = stage.start(KeyframeRecorder, output=str(stage.out / "runs"), teacher=TEACHERS[0].name)
    with stage.aside(recorder):  # it waits for a new image, so the simulator must go on meanwhile
        folders = {name: [_demonstrate(stage, simulator, recorder, name, seed) for seed in range(4)] for name in SCENES}
    stage.end(recorder)
    skills = []
    for name, scene in SCENES.items():
        write_scene(stage.out / f"{name}_scene.yaml", scene.objects)
        skills.append(
            skill := learn([run for folder in folders[name] for run in read_runs(folder)], scene, LearnOptions(name))
        )
        save_skill(stage.out / "skills" / f"{name}.yaml", skill)
        assert skill.perceptual and skill.action
        stage.say(
            f"Learned {name}: {len(skill.action.waypoints)} waypoints, {len(skill.perceptual.states)} states. "
            + " ".join(skill.notes)
        )
    return skills


def _demonstrate(stage: Stage, simulator: Simulator, recorder: KeyframeRecorder, skill: str, seed: int) -> Path:
    table, teacher = simulator.table, TEACHERS[0]
    set_parameters(simulator, seed=seed, teacher_side=teacher.side, speed=10.0, camera_rate=2.5)
    set_parameters(recorder, skill=skill, target=TARGETS[skill])
    stage.call("simulator/reset")
    _follow(stage, table, np.tile(HOME, (150, 1)))
    stage.call("recorder/start")
    here, was_open = HOME, True
    for pose, opened in teacher.keyframes(skill, table.layout, table.rng):
        _follow(stage, table, np.concatenate([motion.stream(np.array([here, pose]), GUIDED), np.tile(pose, (15, 1))]))
        if opened != was_open:
            stage.grip(FINGER_TRAVEL * opened)
        stage.call("recorder/keyframe")
        here, was_open = pose, opened
    folder = Path(stage.call("recorder/finish"))
    stage.say(f"Taught {skill}, demonstration {seed + 1} of 4")
    return folder


def _follow(stage: Stage, table: Tabletop, poses: Array) -> None:
    begun = table.time
    while (row := round((table.time - begun) / motion.PERIOD)) < len(poses):
        stage.send("command_pose", poses[row], now := table.time)
        stage.until(lambda: table.time > now, "the simulator")
