import os
import random
from functools import cache
from importlib.util import find_spec
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
os.environ.setdefault("ROBONAUT_DOMAIN_ID", str(random.SystemRandom().randrange(30, 80)))

import pytest
from hypothesis import settings

from robonaut_predict.core.isolation import isolated_environment

os.environ.update(isolated_environment())
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

DATA = Path(os.environ.get("ROBONAUT_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """Public recordings, which are no part of the project."""
    if not DATA.is_dir():
        pytest.skip("no recordings: set ROBONAUT_DATA")
    return DATA


@pytest.fixture
def cli(capsys):
    """Runs the command line; gives its exit status, stdout and stderr."""
    from robonaut_predict.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def reaches():
    from robonaut_predict.sim.operator import simulate_reaches

    return simulate_reaches(5, 8, seed=0, delayed=False)


@pytest.fixture(scope="session")
def models(reaches):
    """By recall: a model of the handrail task, trained without the last operator."""
    from robonaut_predict.intent.options import TrainOptions
    from robonaut_predict.intent.training.train import train

    return cache(
        lambda recall="filter": train(
            reaches[:64], reaches[0].targets, TrainOptions(recall, 0.01 if recall == "filter" else 0.05)
        )
    )


@pytest.fixture(scope="session")
def skill():
    """The generated cube-to-bowl skill."""
    import pictures

    from robonaut_predict.skill.learning.learn import learn
    from robonaut_predict.skill.options import LearnOptions

    return learn([pictures.run(seed) for seed in range(4)], pictures.SCENE, LearnOptions("cube"))


@pytest.fixture(scope="session")
def table():
    if not find_spec("mujoco"):
        pytest.skip("no MuJoCo")
    from robonaut_predict.core.errors import InputError
    from robonaut_predict.sim.tabletop import Tabletop

    try:
        made = Tabletop(0)
        made.look()
    except InputError as error:
        pytest.skip(str(error))
    yield made
    made.close()


@pytest.fixture(scope="session")
def taught(table):
    """By name: a skill from four simulated demonstrations."""
    from robonaut_predict.sim.scene import SCENES
    from robonaut_predict.sim.teachers import TEACHERS
    from robonaut_predict.sim.trials import teach
    from robonaut_predict.skill.learning.learn import learn
    from robonaut_predict.skill.options import LearnOptions

    return cache(
        lambda name: learn(
            [teach(table, name, TEACHERS[0], seed) for seed in range(4)], SCENES[name], LearnOptions(name)
        )
    )


@pytest.fixture
def ros(tmp_path):
    """A client node, and the product's nodes as processes, in a namespace of their own."""
    pytest.importorskip("rclpy")
    from bench import Bench

    from robonaut_predict.nodes.support.client import ros

    with ros():
        bench = Bench(tmp_path)
        yield bench
        bench.finish()
