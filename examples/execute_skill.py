"""Runs a skill, beside `execute.launch.py`. This moves the arm.

python3 examples/execute_skill.py close_box [NAMESPACE]
"""

import sys

from robonaut_predict.nodes.skill_client import SkillClient

with SkillClient(*sys.argv[2:3]) as skills:
    result = skills.execute(sys.argv[1])
print(f"{result.error.name if result.error else result.verdict.verdict}: {result.message}")
sys.exit(not result.succeeded)
