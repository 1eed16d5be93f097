"""Alarms from arrays of poses, without ROS.

robonaut-predict intent simulate -o reaches
python3 examples/alarms_from_array.py reaches
"""

import sys

import robonaut_predict as rp

data = rp.read_reach_data(sys.argv[1])
*taught, new = data.trials
model = rp.train_intent(data._replace(trials=taught))  # or rp.load_intent_model("intent.yaml")

times, poses = new.track.times, new.track.poses  # (N,) seconds, and (N, 7) x, y, z, qx, qy, qz, qw
print(f"The operator reaches for {new.label}, and takes {new.track.duration:.1f} s.")
for event in rp.Predictor(model).feed(times, poses):
    print(f"{event.time:.1f} s: {event.event} {event.target}, confidence {event.confidence:.2f}")
