"""Intent model files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..core.errors import InputError, expect
from ..core.geometry import IDENTITY
from ..intent.default import DEFAULT, default_model
from ..intent.model import IntentModel
from ..intent.predictor import Predictor
from . import documents
from .migrations.intent import intent_model_to_2

KIND = documents.Kind("intent model", [intent_model_to_2])


def save_intent_model(path: Path | str, model: IntentModel) -> None:
    """Writes a model for `load_intent_model` and the node. A file that is there is replaced, whole or not at all."""
    expect(model, IntentModel, "an IntentModel")
    documents.save(Path(path), KIND, model)


def load_intent_model(path: Path | str) -> IntentModel:
    """Reads a model that `intent train` or `save_intent_model` wrote, in this release or an earlier one.

    The name "default" gives the shipped model, which needs no training.

    Raises InputError if it is damaged. It is run for a few steps, so that this shows here and not beside a moving arm.
    """
    if str(path) == DEFAULT:
        return default_model()
    model = documents.load(Path(path), KIND, IntentModel)
    try:
        if min(model.task.length, model.task.duration, model.task.step, model.task.radius) <= 0:
            raise ValueError("a scale of its task is not positive")
        if not all(np.isfinite(target.pose[:3]).all() for target in model.targets):
            raise ValueError("a target's position is not finite")
        predictor = Predictor(model, {target.label: target.pose for target in model.targets} or {"": IDENTITY})
        predictor.feed(np.arange(3) * model.task.step, np.tile(IDENTITY, (3, 1)))
        if not np.isfinite(predictor.belief.sum() + model.threshold):
            raise ValueError("it holds numbers that are not finite")
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    return model
