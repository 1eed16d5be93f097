"""`robonaut-predict demo`."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from ..core.errors import InputError, Refused, naming
from ..core.isolation import isolated_environment
from ..io.files import new_folder


def demo(arguments: Namespace) -> None:
    os.environ.update(isolated_environment())
    from ..demo.intent_only import reach_for_handrails
    from ..nodes.simulator import Simulator
    from ..nodes.support.client import ros
    from ..nodes.support.demo_runner import DemoRunner

    with ros():
        runner = DemoRunner(_folder(arguments.out))
        try:
            try:
                simulator = runner.start(Simulator)
            except (InputError, ModuleNotFoundError) as error:
                reach_for_handrails(runner)
                runner.say(
                    f"That was the intent half alone: {error}" + "; install mujoco" * isinstance(error, ImportError)
                )
                return
            from ..demo import artifacts, scenarios, teaching

            teaching.train_predictor(runner, simulator.table)
            skills = teaching.teach_skills(runner, simulator)
            operator = scenarios.ScriptedOperator(runner, simulator)
            with artifacts.BagRecorder(runner, lambda: simulator.table.time, lambda: operator.caption) as recording:
                results = [operator.run(scenario) for scenario in scenarios.SCENARIOS]
            artifacts.write_report(runner, skills, results, recording.animation())
            runner.say(
                f"Open {runner.out / 'report.html'}. To see the alarms again: robonaut-predict intent predict "
                f"{runner.out / 'intent.yaml'} {runner.out / 'bag'}"
            )
        except Refused as refusal:
            raise InputError(f"the demo was refused a step: {refusal}") from refusal
        finally:
            runner.end()


def _folder(out: Path) -> Path:
    """What is in the folder already stays: a later run gets a folder of its own inside."""
    with naming(out):
        out.mkdir(parents=True, exist_ok=True)
        return new_folder(out, "demo") if any(out.iterdir()) else out
