"""Recall, training, tuning and keyframe scoring against plain hmmlearn and OpenCV, on simulated data."""

import logging
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pictures
from hmmlearn.hmm import GMMHMM

from robonaut_predict.core import geometry
from robonaut_predict.core.targets import Target
from robonaut_predict.hmm.training import baum_welch, tied_mixture_guess
from robonaut_predict.intent.model import IntentModel
from robonaut_predict.intent.options import RECALLS, TrainOptions, TuneOptions
from robonaut_predict.intent.predictor import Predictor
from robonaut_predict.intent.task import measure
from robonaut_predict.intent.training.augmentation import EpisodeMaker
from robonaut_predict.intent.training.paper import fit_paper, segment
from robonaut_predict.intent.training.threshold_search import ThresholdSearch
from robonaut_predict.intent.training.train import train
from robonaut_predict.intent.training.tuning import static_errors
from robonaut_predict.sim.operator import simulate_reaches
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.monitor import Monitor
from robonaut_predict.skill.options import LearnOptions

from .timing import compare, seconds

logging.getLogger("hmmlearn").setLevel(logging.ERROR)


def as_hmmlearn(hmm, k):
    """The same model: every state gets a copy of the shared Gaussians."""
    states, mixtures = hmm.weights[k].shape
    peer = GMMHMM(states, mixtures, covariance_type="full")
    peer.startprob_, peer.transmat_, peer.weights_ = hmm.start[k], hmm.transitions[k], hmm.weights[k] + 1e-300
    peer.means_, peer.covars_ = np.stack([hmm.means[k]] * states), np.stack([hmm.covariances[k]] * states)
    return peer


def fit_hmmlearn(sequences, iterations, tolerance=-np.inf):
    """3 states with 2 Gaussians each: 6 in all, as in the product."""
    peer = GMMHMM(
        3,
        2,
        covariance_type="full",
        n_iter=iterations,
        tol=tolerance,
        init_params="mcw",
        random_state=0,
        covars_prior=1e-3 * np.eye(sequences[0].shape[1]),
        covars_weight=0,
        weights_prior=1.001,
    )
    peer.startprob_, peer.transmat_ = np.eye(3)[0], np.array([[0.9, 0.1, 0], [0, 0.9, 0.1], [0, 0, 1]])
    return peer.fit(np.concatenate(sequences), list(map(len, sequences)))


def recall():
    for count in (2, 20):
        targets = [
            Target(f"t{i:02d}", geometry.make_pose((0.65, 0.3 * np.cos(a), 0.3 + 0.3 * np.sin(a)), (a / 6, 0, 0)))
            for i, a in enumerate(np.arange(count) * 2 * np.pi / count)
        ]
        trials = simulate_reaches(3, 2, 0, targets)
        step = measure(trials).step
        models = {
            name: train(trials, targets, TrainOptions(name, features="both", window=60 * step)) for name in RECALLS
        }
        paper, poses = models["viterbi"].paper, np.concatenate([trial.track.poses[::5] for trial in trials])[:600]
        grasps = np.array([target.pose for target in targets])
        peers, x = [as_hmmlearn(paper.hmm, k) for k in range(count)], paper.features(poses, grasps)

        def decode(peers=peers, x=x):
            return seconds(lambda: [peer.decode(x[t : t + 60]) for t in range(20) for peer in peers]) / 20

        def steps(model, poses=poses, grasps=grasps):
            advance = model.start_recall().advance
            return seconds(lambda: [advance(model.task, poses[t : t + 1], grasps) for t in range(len(poses))]) / len(
                poses
            )

        def feed(model, poses=poses, step=step):
            predictor, times = Predictor(model), np.arange(len(poses)) * step
            return seconds(
                lambda: [predictor.feed(times[t : t + 1], poses[t : t + 1]) for t in range(len(poses))]
            ) / len(poses)

        for name, model in models.items():
            compare(f"one {name} step, {count} targets", partial(steps, model), decode, "us", 1e6)
        compare(
            f"the filter's whole Predictor.feed of one pose, {count} targets",
            partial(feed, models["filter"]),
            decode,
            "us",
            1e6,
        )


def _task(each):
    trials = simulate_reaches(4, each, 1)
    task, labels = measure(trials), ["horizontal", "vertical"]
    episodes = list(map(EpisodeMaker(task, trials, labels).plain, trials))
    return task, labels, episodes, fit_paper(task, labels, episodes, TrainOptions("viterbi", features="both"))


def training():
    for each in (3, 30):
        _, _, episodes, paper = _task(each)
        sequences, floor = [paper.features(e.poses, e.grasps) for e in episodes[::2]], np.full(4, 1e-4)

        def ours(sequences=sequences, floor=floor):
            return seconds(
                lambda: baum_welch(tied_mixture_guess(sequences, 3, 6, floor, 0), sequences, floor, 20, -np.inf)
            )

        compare(
            f"training on {len(sequences)} reaches, 20 iterations",
            ours,
            partial(seconds, partial(fit_hmmlearn, sequences, 20)),
        )


def tuning():
    """The peer is timed on a part: one row of the grid, and one reach's windows, scaled to all and counted once."""
    task, labels, episodes, paper = _task(10)
    split = episodes[:40], episodes[40:]
    options, windows = (
        TrainOptions("viterbi", features="both", time_before_grasp=0.7 * task.duration),
        np.array([1.0, 3, 5]),
    )

    def grid_row():
        for window in windows:
            taught, tested = (
                [
                    paper.features(e.poses, e.grasps)[segment(task, replace(options, window=window), len(e.poses))]
                    for e in part
                ]
                for part in split
            )
            for own in (taught[::2], taught[1::2]):
                peer = fit_hmmlearn(own, 30, 1e-3 * sum(map(len, own)))
                for x in tested:
                    peer.decode(x), peer.predict_proba(x)

    def search():
        searcher = ThresholdSearch(IntentModel("viterbi", 0, [], task, paper=paper), split[1], TuneOptions())
        return [searcher.minimise(start) for start in searcher.starts()]

    def scores():
        x = paper.features(split[1][0].poses, split[1][0].grasps)
        peers = [as_hmmlearn(paper.hmm, k) for k in range(2)]
        taken = seconds(
            lambda: [peer.decode(x[t - paper.window : t]) for t in range(paper.window, len(x)) for peer in peers]
        )
        return taken * sum(len(e.poses) for e in split[1]) / len(x)

    compare(
        "a row of the static grid",
        partial(seconds, partial(static_errors, task, labels, split, options, windows)),
        partial(seconds, grid_row),
        rounds=3,
    )
    compare(
        "Nelder-Mead from 3 starts, against only the peer's scores", partial(seconds, search), scores, "s", 1, rounds=3
    )


def keyframe():
    def wide(image):
        return cv2.resize(cv2.copyMakeBorder(image, 0, 0, 80, 80, cv2.BORDER_REPLICATE), (1280, 720))

    skill = learn_skill(
        [pictures.run(0, list(map(wide, pictures.images(seed)))) for seed in range(4)], pictures.SCENE, LearnOptions()
    )
    frames = [cv2.convertScaleAbs(wide(image), alpha=1.1) for image in pictures.images(9)] * 10

    def opencv(image):
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        for colour in pictures.SCENE.objects.values():
            cv2.connectedComponentsWithStats(
                cv2.morphologyEx(colour.mask(hsv), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
            )

    compare(
        "a keyframe's score, 720p, 2 objects",
        lambda: seconds(lambda: list(map(Monitor(skill).add, frames))) / 40,
        lambda: seconds(lambda: list(map(opencv, frames))) / 40,
    )
