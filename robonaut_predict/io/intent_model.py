"""Intent model files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.geometry import IDENTITY
from ..intent.model import IntentModel
from ..intent.predictor import Predictor
from . import documents

KIND = documents.Kind("intent model", [documents.only_adds_keys])


def save_intent_model(path: Path, model: IntentModel) -> None:
    documents.save(path, KIND, model)


def load_intent_model(path: Path) -> IntentModel:
    """The model is run for a few steps, so that a damaged one fails here and not beside a moving arm."""
    model = documents.load(path, KIND, IntentModel)
    try:
        if min(model.task.length, model.task.duration, model.task.step, model.task.radius) <= 0:
            raise ValueError("a scale of its task is not positive")
        if not all(np.isfinite(target.pose[:3]).all() for target in model.targets):
            raise ValueError("a target's position is not finite")
        predictor = Predictor(model, {target.label: target.pose for target in model.targets})
        predictor.feed(np.arange(3) * model.task.step, np.tile(IDENTITY, (3, 1)))
        if not np.isfinite(predictor.belief.sum() + model.threshold):
            raise ValueError("it holds numbers that are not finite")
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    return model
