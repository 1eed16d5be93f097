"""Shared control without ROS: the surer the predictor is, the more the command leans toward the likely target.

python3 examples/blend_by_belief.py intent.yaml reaches/trials/0000.csv
"""

import sys

import numpy as np

import robonaut_predict as rp

MAX_HELP = 0.5  # the operator always keeps half of the say

model, operator = rp.load_intent_model(sys.argv[1]), rp.read_track(sys.argv[2])
predictor = rp.Predictor(model)

for row, (time, pose) in enumerate(zip(operator.times, operator.poses)):
    predictor.feed(time, pose)  # always the operator's own pose, or the predictor would confirm itself
    command = pose[:3] + MAX_HELP * predictor.belief @ (predictor.grasps[:, :3] - pose[:3])
    if row % (len(operator.times) // 10 + 1) == 0:
        beliefs = ", ".join(f"{label} {belief:.2f}" for label, belief in zip(predictor.labels, predictor.belief))
        print(f"{time:5.1f} s: {beliefs}; helped by {1000 * np.linalg.norm(command - pose[:3]):.0f} mm")
