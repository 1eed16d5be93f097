"""The order in which an operator usually takes the targets, and how far that still holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.types import Array


@dataclass(frozen=True, eq=False)
class Habits:
    """A Markov chain from the last pick to the next grasp, mixed with "any order" by how well it has predicted."""

    counts: dict[str, dict[str, float]] = field(default_factory=dict)
    trust: float = 0.2
    """The probability that the chain holds."""
    keep: float = 0.8
    """What is left of a row's counts after each new one."""
    doubt: float = 0.1
    """The probability, at each grasp, that the operator takes up the order or drops it."""

    def weights(self, last: str, labels: Sequence[str], limit: float) -> dict[str, float]:
        """For each of these, its probability against an even share, with a logarithm within `limit`."""
        if not labels or last not in self.counts:
            return {}
        mixed = self.trust * self._chain(last, labels) * len(labels) + 1 - self.trust
        return dict(zip(labels, np.exp(np.clip(np.log(mixed), -limit, limit)).tolist()))

    def after(self, last: str, labels: Sequence[str], label: str) -> Habits:
        """When `label` was taken out of `labels`."""
        odds = self.trust / (1 - self.trust) * self._chain(last, labels)[labels.index(label)] * len(labels)
        row = {name: count * self.keep for name, count in self.counts.get(last, {}).items() if count > 0.01}
        row[label] = row.get(label, 0.0) + 1
        trust = float(odds / (1 + odds) * (1 - self.doubt) + 0.2 * self.doubt)
        return replace(self, counts=self.counts | {last: row}, trust=trust)

    def _chain(self, last: str, labels: Sequence[str]) -> Array:
        counts = np.array([self.counts.get(last, {}).get(label, 0.0) for label in labels]) + 0.1 / len(labels)
        return counts / counts.sum()
