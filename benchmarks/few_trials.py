"""How the filter falls off with few reaches for each target. DATA names a reach folder; else it is simulated."""

import os
from pathlib import Path

import numpy as np

from robonaut_predict.intent.data.trials import folds
from robonaut_predict.intent.default import default_model
from robonaut_predict.intent.evaluation.comparison import hold_out
from robonaut_predict.intent.evaluation.scoring import judge, recall_all, summarise
from robonaut_predict.intent.options import TrainOptions
from robonaut_predict.intent.training.augmentation import EpisodeMaker
from robonaut_predict.io.reach_data import read_reach_data
from robonaut_predict.sim.operator import HANDRAILS, simulate_reaches


def few_trials():
    trials, targets, *_ = (
        read_reach_data(Path(os.environ["DATA"])) if "DATA" in os.environ else (simulate_reaches(8, 15, 0), HANDRAILS)
    )
    shipped = default_model()
    task = shipped.task.scaled_to(np.array([target.pose[:3] for target in targets]))
    episodes = [EpisodeMaker(task, [trial]).plain(trial) for trial in trials if trial.is_reach]
    evidence = recall_all(shipped.start_recall, episodes)
    show(0, [judge(e, found.score - shipped.threshold, found.holds) for e, found in zip(episodes, evidence)])
    for each in (5, 10):
        rng, outcomes = np.random.default_rng(0), []
        for held in folds(trials)[0]:
            others = [trials[i] for i in rng.permutation(len(trials)) if trials[i] not in held]
            taught = [trial for target in targets for trial in [t for t in others if t.label == target.label][:each]]
            outcomes += hold_out("filter", taught, held, targets, TrainOptions()).outcomes
        show(each, outcomes)


def show(each, outcomes):
    found = summarise(outcomes)
    print(
        f"{each} reaches a target: false {found.false / found.reaches:.3f}, "
        f"missed {found.missed / found.reaches:.3f}, "
        f"elapsed {found.elapsed:.2f}"
    )
