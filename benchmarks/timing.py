"""Product and peer side by side, in turns, with the spread of their ratio."""

import time

import numpy as np


def seconds(work):
    begun = time.perf_counter()
    work()
    return time.perf_counter() - begun


def compare(name, product, peer, unit="ms", scale=1e3, rounds=5):
    """`product` and `peer` each give a cost."""
    costs = np.array([(product(), peer()) for _ in range(rounds)])
    ratios, (ours, theirs) = costs[:, 1] / costs[:, 0], np.median(costs, 0) * scale
    print(
        f"{name}: {ours:.3g} {unit} against {theirs:.3g} {unit}; the peer takes {np.median(ratios):.2f}x as long "
        f"({ratios.min():.2f} to {ratios.max():.2f})",
        flush=True,
    )
