"""`./dev bench [NAME...]`. Without names, the speed table."""

import os
import sys
from importlib import import_module
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["PYTHONPATH"] += os.pathsep + (helpers := str(Path(__file__).parents[1] / "test"))
sys.path.append(helpers)

SPEED = {
    "recall": "library",
    "training": "library",
    "tuning": "library",
    "keyframe": "library",
    "predictor": "nodes",
    "monitor": "nodes",
    "bag": "commands",
}
ALL = SPEED | {
    "commands": "commands",
    "soak": "nodes",
    "soak_keyframes": "nodes",
    "link": "link",
    "shift": "shift",
    "adapting": "adapting",
    "monitoring": "monitoring",
    "watching": "monitoring",
    "locating": "locating",
    "frame": "frames",
    "live_score": "nodes",
    "few_trials": "few_trials",
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(ALL):
        sys.exit(f"there is no benchmark {min(unknown)}; choose from {' '.join(ALL)}")
    for name in sys.argv[1:] or SPEED:
        print(f"== {name}", flush=True)
        getattr(import_module(f"benchmarks.{ALL[name]}"), name)()
