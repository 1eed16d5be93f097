"""Where the pretrained weights are. Only `download` uses the network."""

from __future__ import annotations

import os
from pathlib import Path

from ...core.errors import InputError

REPOSITORY, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
VARIABLE = "ROBONAUT_WEIGHTS"
"""Names a folder that holds FILE, in place of the user's cache."""


def folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "robonaut_predict" / f"dinov2-small-{REVISION[:8]}"
    return Path(os.environ.get(VARIABLE) or cache).expanduser()


def find() -> Path:
    if not (path := folder() / FILE).is_file():
        raise InputError(
            f"the pretrained weights are not at {path}. Get them with `robonaut-predict skill weights`. For a machine "
            f"that is offline, add `-o DIR` on another one, copy DIR, and set {VARIABLE}=DIR"
        )
    return path


def download(to: Path | None = None) -> Path:
    """Gets the weights, with a progress bar, unless they are there."""
    if (path := (to or folder()) / FILE).is_file():
        return path
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, local_dir=path.parent))
    except Exception as error:  # the hub's client, its HTTP library and the disk each have their own
        raise InputError(
            f"{REPOSITORY} could not be downloaded to {path.parent}: {' '.join(str(error).split())} For a machine that "
            f"is offline, run `robonaut-predict skill weights -o DIR` on another one, copy DIR, and set {VARIABLE}=DIR."
            " Learning with --motion-only needs no weights"
        ) from error
