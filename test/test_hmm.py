"""The maths, against brute force and hmmlearn."""

from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM, GaussianHMM
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm

from robonaut_predict.core.errors import InputError
from robonaut_predict.hmm.model import Hmm, log
from robonaut_predict.hmm.recursions import FORWARD, VITERBI, SlidingWindows, best_path, switching_filter
from robonaut_predict.hmm.training import baum_welch, tied_mixture_guess

seeds = st.integers(0, 10_000)


def random_hmm(rng, states=3, mixtures=4, features=2):
    roots = rng.normal(size=(mixtures, features, features))
    return Hmm(
        rng.dirichlet(np.ones(states)),
        rng.dirichlet(np.ones(states), states),
        rng.dirichlet(np.ones(mixtures), states),
        rng.normal(size=(mixtures, features)),
        roots @ roots.transpose(0, 2, 1) + 0.3 * np.eye(features),
    )


def all_paths(hmm, x):
    emissions = np.log(
        [
            [
                sum(w * multivariate_normal(m, c).pdf(row) for w, m, c in zip(weights, hmm.means, hmm.covariances))
                for weights in hmm.weights
            ]
            for row in x
        ]
    )
    return {
        path: np.log(hmm.start[path[0]] * hmm.transitions[path[:-1], path[1:]].prod())
        + emissions[range(len(x)), path].sum()
        for path in product(range(len(hmm.start)), repeat=len(x))
    }


@given(seeds)
def test_recursions_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    hmm, x = random_hmm(rng), rng.normal(size=(3, 2))
    paths = all_paths(hmm, x)
    path, score = best_path(log(hmm.start), log(hmm.transitions), hmm.log_emissions(x))
    assert (tuple(path), score) == (max(paths, key=paths.get), pytest.approx(max(paths.values())))
    *_, (scores, _, complete) = SlidingWindows(hmm, 3, FORWARD).advance(hmm.log_emissions(x))
    assert logsumexp(scores[complete]) == pytest.approx(logsumexp(list(paths.values())))


def test_every_sliding_window_equals_hmmlearn():
    rng = np.random.default_rng(0)
    models, x = [random_hmm(rng) for _ in range(2)], rng.normal(size=(25, 2))
    stack = Hmm.stack(models)
    ends = [
        None if done is None else scores[done].max(-1)
        for scores, _, done in SlidingWindows(stack, 7, VITERBI).advance(stack.log_emissions(x))
    ]
    assert ends[:6] == [None] * 6
    apart = SlidingWindows(stack, 7, VITERBI, sliding=False).advance(stack.log_emissions(x))
    assert np.array_equal([scores[done].max(-1) for scores, _, done in apart if done is not None], ends[6::7])
    for k, hmm in enumerate(models):
        peer = GMMHMM(3, 4, covariance_type="full")
        peer.startprob_, peer.transmat_, peer.weights_ = hmm.start, hmm.transitions, hmm.weights
        peer.means_, peer.covars_ = np.stack([hmm.means] * 3), np.stack([hmm.covariances] * 3)
        assert [end[k] for end in ends[6:]] == pytest.approx([peer.decode(x[t : t + 7])[0] for t in range(19)])


@given(seeds)
def test_switching_filter_is_the_forward_recursion(seed):
    rng = np.random.default_rng(seed)
    belief, stay, likelihoods = rng.dirichlet(np.ones(4)), rng.uniform(size=(6, 1)), rng.uniform(size=(6, 4))
    powers = np.minimum(rng.uniform(0, 2, (6, 1)), 1)
    for found, keep, likelihood, power in zip(
        switching_filter(belief, stay, likelihoods, powers), stay, likelihoods, powers
    ):
        belief = (belief @ (keep * np.eye(4) + (1 - keep) / 4)) ** power * likelihood
        belief /= belief.sum()
        assert found == pytest.approx(belief)


def test_baum_welch_with_identity_weights_equals_hmmlearn():
    rng = np.random.default_rng(1)
    first = Hmm(**{**vars(random_hmm(rng, 3, 3)), "weights": np.eye(3)})
    sequences = [rng.normal(size=(n, 2)) + np.linspace(-2, 2, n)[:, None] for n in (60, 80)]
    ours, likelihood = baum_welch(first, sequences, np.zeros(2), iterations=4, tolerance=-np.inf)
    peer = GaussianHMM(3, "full", n_iter=4, tol=-np.inf, init_params="", covars_prior=0, covars_weight=0)
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = (
        first.start,
        first.transitions,
        first.means,
        first.covariances,
    )
    peer.fit(np.concatenate(sequences), [60, 80])
    assert likelihood == pytest.approx(peer.monitor_.history[-1], abs=0.01)
    for mine, theirs in (
        (ours.means, peer.means_),
        (ours.covariances, peer.covars_),
        (ours.transitions, peer.transmat_),
    ):
        assert mine == pytest.approx(theirs, abs=2e-3)


def test_tied_mixture_training_raises_the_likelihood_and_stays_left_right():
    rng = np.random.default_rng(2)
    sequences = [np.cumsum(rng.normal(0.1, 0.1, (50, 2)), 0) for _ in range(6)]
    first = tied_mixture_guess(sequences, 3, 6, np.full(2, 1e-9), seed=0)
    fits = [baum_welch(first, sequences, np.full(2, 1e-9), n, -np.inf) for n in range(1, 7)]
    assert (np.diff([likelihood for _, likelihood in fits]) > 0).all()
    assert ((fits[-1][0].transitions > 0) == (first.transitions > 0)).all()


@pytest.mark.parametrize(
    "sequences",
    [
        [np.ones((8, 3))] * 2,
        [np.c_[np.arange(7.0), np.zeros(7)]] * 2,
        [np.random.default_rng(0).normal(size=(2, 30))] * 7,
    ],
)
def test_thin_or_constant_data_give_a_valid_model(sequences):
    floor = np.full(sequences[0].shape[1], 1e-4)
    hmm, likelihood = baum_welch(tied_mixture_guess(sequences, 3, 6, floor, 0), sequences, floor)
    assert np.isfinite(likelihood) and np.isfinite(hmm.log_emissions(sequences[0] + 1)).all()
    assert hmm.transitions.sum(1) == pytest.approx(1) and hmm.transitions[-1, -1] == 1
    assert np.linalg.eigvalsh(hmm.covariances).min() >= 0.99e-4


def test_too_few_samples_are_named():
    with pytest.raises(InputError, match="4 samples are too few for 3 states and 6 mixtures"):
        tied_mixture_guess([np.zeros((2, 1))] * 2, 3, 6, np.ones(1), 0)


def test_missing_features_are_left_out():
    hmm = Hmm(np.ones(1), np.ones((1, 1)), np.ones((1, 1)), np.array([[1.0, 5]]), np.array([[4.0, 1]]))
    assert hmm.log_emissions(np.array([2, np.nan])) == pytest.approx(norm(1, 2).logpdf(2))
