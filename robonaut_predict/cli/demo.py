"""`robonaut-predict demo`."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from ..core.errors import InputError, Refused
from ..core.isolation import isolated_environment
from ..io.files import naming, new_folder


def demo(arguments: Namespace) -> None:
    os.environ.update(isolated_environment())
    from ..demo.intent_half import reach_for_handrails
    from ..nodes.simulator import Simulator
    from ..nodes.support.client import ros
    from ..nodes.support.stage import Stage

    with ros():
        stage = Stage(_folder(arguments.out))
        try:
            try:
                simulator = stage.start(Simulator)
            except (InputError, ModuleNotFoundError) as error:
                reach_for_handrails(stage)
                stage.say(
                    f"That was the intent half alone: {error}" + "; install mujoco" * isinstance(error, ImportError)
                )
                return
            from ..demo import artifacts, episodes, lessons

            lessons.train_predictor(stage, simulator.table)
            skills = lessons.teach_skills(stage, simulator)
            play = episodes.Play(stage, simulator)
            with artifacts.Recording(stage, lambda: simulator.table.time, lambda: play.caption) as recording:
                endings = [play.run(episode) for episode in episodes.EPISODES]
            artifacts.write_report(stage, skills, endings, recording.animation())
            stage.say(
                f"Open {stage.out / 'report.html'}. To see the alarms again: robonaut-predict intent predict "
                f"{stage.out / 'intent.yaml'} {stage.out / 'bag'}"
            )
        except Refused as refusal:
            raise InputError(f"the demo was refused a step: {refusal}") from refusal
        finally:
            stage.end()


def _folder(out: Path) -> Path:
    """What is in the folder already stays: a later run gets a folder of its own inside."""
    with naming(out):
        out.mkdir(parents=True, exist_ok=True)
        return new_folder(out, "demo") if any(out.iterdir()) else out
