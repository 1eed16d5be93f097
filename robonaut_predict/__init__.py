"""Early grasp prediction, keyframe skills and execution monitoring. All of this works without ROS.

    import robonaut_predict as rp

    predictor = rp.Predictor(rp.load_intent_model("intent.yaml"))
    events = predictor.feed(times, poses)

    verdict = rp.judge_run(rp.load_skill("close_box.yaml"), images)

Each name is imported when it is first used. Scripts that talk to the nodes use `nodes.skill_client.SkillClient`.
"""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.errors import InputError, InputWarning
    from .core.options import BagTopics, WorldSettings
    from .core.targets import Target, TargetKind
    from .intent.data.trials import ReachData, Track, Trial
    from .intent.model import IntentModel
    from .intent.options import PredictOptions, TrainOptions
    from .intent.predictor import Event, EventKind, Predictor
    from .intent.shift import Shift
    from .intent.training.train import train_intent
    from .io.intent_model import load_intent_model, save_intent_model
    from .io.locator_model import load_locator
    from .io.reach_data import read_reach_data
    from .io.runs import iter_runs, read_runs
    from .io.scenes import read_scene
    from .io.skill_model import load_skill, save_skill
    from .io.targets import read_targets
    from .io.tracks import read_track
    from .locator.locator import Locator
    from .locator.tracks import Located, ObjectState
    from .skill.learning.learn import learn_skill
    from .skill.model import Skill
    from .skill.monitor import Monitor, judge_run
    from .skill.options import LearnOptions
    from .skill.runs import Run
    from .skill.verdicts import Outcome, Score, Verdict

# The generated msg, srv and action modules are in the install space, also when this runs from source.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "BagTopics",
    "Event",
    "EventKind",
    "InputError",
    "InputWarning",
    "IntentModel",
    "LearnOptions",
    "Located",
    "Locator",
    "Monitor",
    "ObjectState",
    "Outcome",
    "PredictOptions",
    "Predictor",
    "ReachData",
    "Run",
    "Score",
    "Shift",
    "Skill",
    "Target",
    "TargetKind",
    "Track",
    "TrainOptions",
    "Trial",
    "Verdict",
    "WorldSettings",
    "iter_runs",
    "judge_run",
    "learn_skill",
    "load_intent_model",
    "load_locator",
    "load_skill",
    "read_reach_data",
    "read_runs",
    "read_scene",
    "read_targets",
    "read_track",
    "save_intent_model",
    "save_skill",
    "train_intent",
]
_MODULES = {
    "core.errors": "InputError InputWarning",
    "core.options": "BagTopics WorldSettings",
    "core.targets": "Target TargetKind",
    "intent.data.trials": "ReachData Track Trial",
    "intent.model": "IntentModel",
    "intent.options": "PredictOptions TrainOptions",
    "intent.shift": "Shift",
    "intent.predictor": "Event EventKind Predictor",
    "intent.training.train": "train_intent",
    "io.intent_model": "load_intent_model save_intent_model",
    "io.locator_model": "load_locator",
    "io.reach_data": "read_reach_data",
    "io.runs": "iter_runs read_runs",
    "io.scenes": "read_scene",
    "io.skill_model": "load_skill save_skill",
    "io.targets": "read_targets",
    "io.tracks": "read_track",
    "locator.locator": "Locator",
    "locator.tracks": "Located ObjectState",
    "skill.learning.learn": "learn_skill",
    "skill.model": "Skill",
    "skill.monitor": "Monitor judge_run",
    "skill.options": "LearnOptions",
    "skill.runs": "Run",
    "skill.verdicts": "Outcome Score Verdict",
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
