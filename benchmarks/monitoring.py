"""The monitor and the executor on the simulated tabletop: each teacher's four demonstrations, then fresh layouts."""

import os
from collections import Counter
from itertools import product

from joblib import Parallel, delayed

from robonaut_predict.sim.scene import SCENES
from robonaut_predict.sim.tabletop import Tabletop
from robonaut_predict.sim.teachers import TEACHERS
from robonaut_predict.sim.trials import DISTURBANCES, execute, teach
from robonaut_predict.skill.learning.learn import learn_skill
from robonaut_predict.skill.options import LearnOptions

SEED = int(os.environ.get("SEED", 3_000_000))
DRAWS, EACH = 3, 50


def by_teacher(name, draw, number):
    table, first = Tabletop(0), SEED + 100_000 * draw + 1000 * number
    skill = learn_skill(
        [teach(table, name, TEACHERS[number], first + i) for i in range(4)], SCENES[name], LearnOptions(name)
    )
    rows = []
    for i in range(EACH):
        disturbance = ("", *DISTURBANCES)[i % 4]
        outcome = execute(table, skill, first + 100 + i, disturbance)
        if outcome.worked != (outcome.verdict.verdict == "success"):
            print(
                f"  {name}, seed {first + 100 + i}, {disturbance or 'undisturbed'}: "
                f"{'worked' if outcome.worked else 'failed'}, but {outcome.verdict.verdict}: {outcome.verdict.reason}"
            )
        rows.append((disturbance, outcome.worked, outcome.verdict.verdict == "success"))
    table.close()
    return rows


def monitoring():
    for name, draw in product(SCENES, range(DRAWS)):
        parts = Parallel(2)(delayed(by_teacher)(name, draw, i) for i in range(len(TEACHERS)))
        rows = [row for part in parts for row in part]
        counts = Counter((worked, said) for _, worked, said in rows)
        failures = counts[False, False] + counts[False, True]
        calm = [worked for disturbance, worked, _ in rows if not disturbance]
        print(
            f"{name}: {len(rows)} executions, {failures} failed; "
            f"{(counts[True, True] + counts[False, False]) / len(rows):.1%} judged rightly; "
            f"{counts[False, True]} failures called success; {sum(calm)} of {len(calm)} undisturbed worked"
        )
