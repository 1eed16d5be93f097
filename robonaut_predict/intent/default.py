"""The shipped model, which has learned from simulated operators alone. `./dev train-default` writes its weights."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

from .methods.filter import FilterModel
from .methods.scorer import Scorer
from .model import AdaptationLimits, IntentModel
from .task import UNMEASURED

DEFAULT = "default"
WEIGHTS = Path(__file__).with_suffix(".npz")


@cache
def default_model() -> IntentModel:
    with np.load(WEIGHTS) as file:
        *layers, output, timing, calibration, (threshold, slope) = (file[name].astype(float) for name in file.files)
    found = FilterModel(Scorer([layer.round(5) for layer in layers], output), calibration, timing)
    return IntentModel(
        "filter",
        float(threshold),
        [],
        UNMEASURED,
        filter=found,
        threshold_slope=float(slope),
        adaptation=AdaptationLimits(),
    )


def save_default(found: FilterModel, threshold: float, slope: float) -> None:
    arrays = [*found.scorer.layers, found.scorer.output, found.timing, found.calibration, [threshold, slope]]
    np.savez_compressed(WEIGHTS, *(np.asarray(array, np.float32) for array in arrays))
