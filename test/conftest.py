import fcntl
import itertools
import os
import pickle
import random
from functools import cache
from importlib.util import find_spec
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does

import pytest
from hypothesis import settings

from robonaut_predict.core.isolation import isolated_environment

# Each worker has ROS domains of its own, and each test the next of them: Fast DDS's shared memory can stay blocked
# after a test has killed a node.
FIRST_DOMAIN = int(os.environ.setdefault("ROBONAUT_FIRST_DOMAIN", str(random.SystemRandom().randrange(1, 40))))
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 4
DOMAINS = itertools.cycle(range(FIRST_DOMAIN + WORKER, FIRST_DOMAIN + 44, 4))
os.environ["ROBONAUT_DOMAIN_ID"] = str(next(DOMAINS))
os.environ.update(isolated_environment())
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

DATA = Path(os.environ.get("ROBONAUT_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def pytest_collection_modifyitems(items):
    """The tests that take longest start first."""
    longest = ("test_the_demo", "test_live_verdicts_equal_offline_ones_on_real_images", "test_a_skill_runs_through")
    items.sort(key=lambda item: not item.name.startswith(longest))


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """`shared(name, make)` calls `make` in one worker, and gives its result to all."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder

    def get(name, make):
        with (folder / f"{name}.pickle").open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not file.seek(0, os.SEEK_END):
                file.write(pickle.dumps(make()))
            file.seek(0)
            return pickle.load(file)

    return get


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
def models(reaches, shared):
    """By recall: a model of the handrail task, trained without the last operator."""
    from robonaut_predict.intent.options import TrainOptions
    from robonaut_predict.intent.training.train import train

    def make(recall):
        return train(reaches[:64], reaches[0].targets, TrainOptions(recall, 0.01 if recall == "filter" else 0.05))

    return cache(lambda recall="filter": shared(recall, lambda: make(recall)))


@pytest.fixture(scope="session")
def skill():
    """The generated cube-to-bowl skill."""
    import pictures

    from robonaut_predict.skill.learning.learn import learn_skill
    from robonaut_predict.skill.options import LearnOptions

    return learn_skill([pictures.run(seed) for seed in range(4)], pictures.SCENE, LearnOptions("cube"))


@pytest.fixture(scope="session")
def nut(shared):
    """The drawn nut-to-tray skill, judged by appearance alone."""
    import workbench

    from robonaut_predict.skill.learning.learn import learn_skill

    return shared("nut", lambda: learn_skill([workbench.run(seed) for seed in range(4)]))


@pytest.fixture(scope="session")
def blocks(shared):
    """The locator's model of the drawn blocks."""
    import prisms

    from robonaut_predict.locator.model import learn_finder, learn_locator

    scene = prisms.scene()
    return shared("blocks", lambda: learn_locator(scene, learn_finder(scene), prisms.CAMERA, prisms.HEIGHTS, "world"))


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
def taught(table, shared):
    """By name: a skill from four simulated demonstrations."""
    from robonaut_predict.sim.scene import SCENES
    from robonaut_predict.sim.teachers import TEACHERS
    from robonaut_predict.sim.trials import teach
    from robonaut_predict.skill.learning.learn import learn_skill
    from robonaut_predict.skill.options import LearnOptions

    def make(name):
        return learn_skill(
            [teach(table, name, TEACHERS[0], seed) for seed in range(4)], SCENES[name], LearnOptions(name)
        )

    return cache(lambda name: shared(name, lambda: make(name)))


@pytest.fixture
def ros(tmp_path):
    """A client node, and the product's nodes as processes, in a namespace of their own."""
    pytest.importorskip("rclpy")
    from bench import Bench

    from robonaut_predict.nodes.support.client import ros

    os.environ["ROS_DOMAIN_ID"] = os.environ["ROBONAUT_DOMAIN_ID"] = str(next(DOMAINS))
    with ros():
        bench = Bench(tmp_path)
        yield bench
        bench.finish()
