"""The locator's model as a file."""

from __future__ import annotations

from pathlib import Path

import cv2

from ..core.errors import InputError, naming
from ..locator.locator import Locator
from ..locator.model import LocatorModel
from . import documents

LOCATOR = documents.Kind("locator model")


def save_locator(path: Path, model: LocatorModel) -> None:
    documents.save(path, LOCATOR, model)


def load_locator(path: Path | str) -> LocatorModel:
    """Reads a file from `objects learn`, and tries it once. It needs the pretrained weights. Raises InputError."""
    model = documents.load(path := Path(path), LOCATOR, LocatorModel)
    with naming(path):
        try:
            Locator(model).see(0, model.finder.view.table)
        except InputError:
            raise
        except (ValueError, IndexError, cv2.error) as error:
            raise InputError(f"is damaged: {error}") from error
    return model
