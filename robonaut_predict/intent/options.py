"""What a user can choose about training. Light to import, for `--help`."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.settings import Settings, setting

PAPER_RECALLS = ("viterbi", "buffered", "recursive")
RECALLS = ("filter", *PAPER_RECALLS)


@dataclass(frozen=True)
class TrainOptions(Settings):
    """The options of `intent train`, by the same names."""

    recall: str = setting("filter", "how poses become alarms", choices=RECALLS)
    false_alarm_rate: float = setting(0.01, "the share of reaches that may raise a false alarm", 1e-4, 0.5)
    seed: int = setting(0, "the seed of all random choices", 0, 2**31)
    features: str = setting(
        "auto",
        "for the paper's recalls, any of x, y, z, position, roll, pitch, yaw, orientation, "
        "distance, raw-distance, angle, y-yaw and both, joined by commas; auto is distance, "
        "with angle where there is orientation",
    )
    states: int = setting(3, "states in each target's HMM, for the paper's recalls", 2, 30)
    mixtures: int = setting(6, "Gaussians that the states share, for the paper's recalls", 1, 60)
    window: float = setting(0.0, "seconds in the sliding window; 0 takes a share of the usual reach", 0, 120)
    time_before_grasp: float = setting(
        0.0,
        "train the paper's HMMs on one window that starts this many seconds "
        "before the grasp; 0 trains on whole reaches",
        0,
        600,
    )
    hysteresis_count: int = setting(2, "steps that a target must lead before a viterbi alarm", 0, 1000)


@dataclass(frozen=True)
class PredictOptions(Settings):
    """The options of `intent predict`, and the node's parameters that may change while it runs."""

    false_alarm_rate: float | None = setting(
        None,
        "the share of reaches that may raise a false alarm; empty takes the model's, as a rule 0.01",
        1e-4,
        0.5,
    )
    adapt: bool = setting(True, "learn from each grasp: the operator's style, the places and the order")


@dataclass(frozen=True)
class ExtractOptions(Settings):
    grasp_distance: float = setting(0.15, "metres from a target within which a grasp gets its label", 0.001, 2)
    dwell: float = setting(
        0.5,
        "without a gripper, the seconds of stillness at a target that make a grasp; turning back there makes one too",
        0.05,
        30,
    )
    pause: float = setting(1.5, "seconds of stillness, far from its target, after which a reach begins", 0.1, 60)


@dataclass(frozen=True)
class TuneOptions(Settings):
    recall: str = setting("best", "which recall to save", choices=("best", *PAPER_RECALLS))
    weights: tuple[float, ...] = setting(
        (1.0, 10.0, 1.0),
        "the cost's weights on misses, false alarms and time to prediction; the paper's are 1,1,1",
        0,
        length=3,
    )
    features: str = setting("", "feature sets to compare, separated by spaces; empty takes the paper's")
    grid: int = setting(6, "points along each axis of the static grid", 2, 50)
    splits: int = setting(5, "reshuffled splits on which to compare feature sets", 1, 200)
    starts: int = setting(3, "starting points of each Nelder-Mead search", 1, 50)
    states: int = setting(3, "states in each target's HMM", 2, 30)
    mixtures: int = setting(6, "Gaussians that the states share", 1, 60)
    seed: int = setting(0, "the seed of all random choices", 0, 2**31)
    jobs: int = setting(-1, "parallel processes; -1 is one for each core", -1, 1024)
