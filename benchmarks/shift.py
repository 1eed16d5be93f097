"""The filter on uncut simulated work by operators it never saw: ten of them, for an hour each."""

import numpy as np

from robonaut_predict.core.options import WorldSettings
from robonaut_predict.intent.data.extraction import extract
from robonaut_predict.intent.data.recordings import Recording
from robonaut_predict.intent.default import default_model
from robonaut_predict.intent.options import ExtractOptions, TrainOptions
from robonaut_predict.intent.session import Session, predict_track
from robonaut_predict.intent.training.train import train
from robonaut_predict.sim.operator import HANDRAILS, simulate_reaches, simulate_shift

HOURS = 10


def score(model):
    false, missed, repeated, elapsed, retractions = [], 0, 0, [], []
    for seed in range(HOURS):
        track, spans = simulate_shift(3600, 1000 + seed)
        events = predict_track(Session(model, WorldSettings(), HANDRAILS), track)
        for span in spans:
            alarms = [e for e in events if e.event == "alarm" and span.start < e.time <= span.end]
            right = [alarm for alarm in alarms if alarm.target == span.label]
            false += [span.kind] * (len(alarms) - len(right))
            if span.kind == "reach":
                missed, repeated = missed + (not right), repeated + (len(right) > 1)
                elapsed += [(alarm.time - span.start) / (span.end - span.start) for alarm in right[:1]]
            if span.kind == "abandoned" and right:
                ends = [e.time for e in events if e.event == "retract" and e.time > right[-1].time]
                retractions += [end - span.end for end in ends[:1] if end > span.end]
    kinds = ", ".join(f"{false.count(kind) / HOURS:.1f} in {kind}" for kind in sorted(set(false)))
    print(
        f"  {len(false) / HOURS:.1f} false alarms an hour ({kinds}); "
        f"of {len(elapsed) + missed} reaches {missed} missed and "
        f"{repeated} alarmed twice; elapsed {np.mean(elapsed):.2f}; "
        f"retraction {np.median(retractions):.2f} s after the "
        f"turn (90th percentile {np.percentile(retractions, 90):.2f} s)"
    )


def shift():
    print("The shipped model:")
    score(default_model())
    print("Trained on 240 cut reaches by 8 operators:")
    score(train(simulate_reaches(8, 15, 0), HANDRAILS, TrainOptions()))
    places = {target.label: (np.array([-np.inf]), target.pose[None]) for target in HANDRAILS}
    trials = [
        trial
        for seed in range(8)
        for trial in extract(
            Recording(simulate_shift(1800, seed)[0], places), ExtractOptions(), str(seed), str(seed)
        ).trials
    ]
    print(f"Trained on what `intent extract` finds in 8 half-hour shifts ({sum(t.is_reach for t in trials)} reaches):")
    score(train(trials, HANDRAILS, TrainOptions()))
