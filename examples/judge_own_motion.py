"""Has the monitor judge a motion that something else makes, beside `monitor.launch.py`.

python3 examples/judge_own_motion.py close_box [NAMESPACE]
"""

import sys

from robonaut_predict.nodes.skill_client import Outcome, SkillClient


def move() -> bool:
    """Put your own controller here: go to the next keyframe and stop, or say that there is none."""
    print("Do the next step and press Enter, or type q if the last was done.", flush=True)
    return input() != "q"


with SkillClient(*sys.argv[2:3]) as skills:
    score = skills.start(sys.argv[1])
    while not score.reason and move():
        score = skills.keyframe()
    verdict = skills.verdict()
print(f"{verdict.verdict}: {verdict.reason}")
sys.exit(verdict.verdict != Outcome.SUCCESS)
