"""Without a simulator: a simulated operator reaches for the paper's two handrails."""

from __future__ import annotations

from ..intent.options import TrainOptions
from ..intent.training.train import train
from ..io.intent_model import save_intent_model
from ..io.messages import seconds_of
from ..msg import IntentAlarm
from ..nodes.intent_predictor import IntentPredictor
from ..nodes.support import qos
from ..nodes.support.demo_runner import DemoRunner
from ..sim.operator import HANDRAILS, simulate_reaches


def reach_for_handrails(runner: DemoRunner) -> None:
    runner.say("Training on 80 simulated reaches for two handrails, by four operators")
    save_intent_model(runner.out / "intent.yaml", train(simulate_reaches(4, 10, seed=0), HANDRAILS, TrainOptions()))
    runner.start(IntentPredictor, model=str(runner.out / "intent.yaml"))
    alarms: list[IntentAlarm] = []
    runner.create_subscription(IntentAlarm, "intent/alarm", alarms.append, qos.EVENTS)
    for number, trial in enumerate(simulate_reaches(1, 2, seed=1), 1):
        runner.call("intent/reset")
        alarms.clear()
        for time, pose in zip(trial.track.times, trial.track.poses):
            runner.send("ee_pose", pose, 100 * number + time)
            runner.spinner.spin_once(timeout_sec=0.002)
        runner.wait(lambda: False, 0.2)
        said = [
            f"{alarm.target} at {seconds_of(alarm.header.stamp) - 100 * number:.1f} s"
            for alarm in alarms
            if alarm.event == IntentAlarm.ALARM
        ]
        runner.say(
            f"A new operator reaches {trial.track.duration:.1f} s for {trial.label}; alarm: {', '.join(said) or 'none'}"
        )
