"""Models are validated whole, failed runs are bounded, and no command overwrites its input."""

import re
import shutil
from pathlib import Path

import pytest

from robonaut_predict.core.errors import InputError
from robonaut_predict.intent.data.trials import ReachData
from robonaut_predict.io.failed_runs import keep_newest
from robonaut_predict.io.intent_model import load_intent_model
from robonaut_predict.io.reach_data import write_reach_data
from robonaut_predict.io.runs import RunWriter
from robonaut_predict.io.skill_model import load_skill, save_skill
from robonaut_predict.skill.runs import RunInfo

RELEASED = Path(__file__).parent / "released" / "format_1"


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (r"gripper: 0.5", "griper: 0.5", r"waypoints\[1\].griper is not one of"),
        (r"    gripper: 0.5\n", "", "has a gripper value"),
        (r"gripper: 0.5", "gripper: .nan", r"waypoints\[1\].gripper: .* not finite"),
        (r"gripper: 0.5", "gripper: 13.82", "1382% open"),
        (r"    stop: true\n", "", r"waypoints\[0\].stop is missing"),
        (r"stop: true", "stop: maybe", "true or false"),
        (r"(?s)  waypoints:\n.*?\n  (up|anchors):", r"  waypoints: []\n  \1:", "no waypoints"),
        (r"(?s)(anchor: cube\n    pose:) \[.*?\]", r"\1 [0, 0, 0, 0, 0, 0, 0]", "quaternion of length 1"),
        (r"(?s)(anchor: cube\n    pose:) \[.*?\]", r"\1 [0, 0, 0]", "quaternion of length 1"),
        (r"anchor: cube", "anchor: jar", "relative to 'jar'"),
        (r"\naction:", "\nactoin:", "actoin is not one of"),
        (r"tolerance: \[[\d.]+", "tolerance: [.nan", "not finite"),
        (r"tolerance: \[[\d.]+", "tolerance: [-1", "not positive"),
        (r"role: goal", "role: gaol", "not a valid Role"),
    ],
)
def test_an_edited_skill_is_refused_and_the_place_is_named(tmp_path, saved_again, old, new, words):
    path = Path(shutil.copy(RELEASED / "cube.yaml", tmp_path))
    if saved_again:
        save_skill(path, load_skill(path))
    text, count = re.subn(old, new, path.read_text(), count=1)
    path.write_text(text)
    with pytest.raises(InputError, match=words):
        assert count and load_skill(path)


@pytest.mark.parametrize("name", ["filter", "viterbi"])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (r"\nframe:", "\nfarme:", "farme is not one of"),
        (r"radius: \S+", "radius: .nan", "task.radius: .* not finite"),
        (r"step: \S+", "step: 0", "not positive"),
        (r"(timing|span): \[[^,]+", r"\1: [.inf", "not finite"),
        (r"(?s)pose: \[[^,]+", "pose: [.nan", "position is not finite"),
    ],
)
def test_an_edited_intent_model_is_refused(tmp_path, name, old, new, words):
    text, count = re.subn(old, new, (RELEASED / f"{name}.yaml").read_text(), count=1)
    (tmp_path / "model.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        assert count and load_intent_model(tmp_path / "model.yaml")


def test_only_the_monitors_own_oldest_runs_are_deleted(tmp_path):
    def save(runs=3, megabytes=1):
        folder = RunWriter(tmp_path, RunInfo("cube")).folder
        (folder / "001.png").write_bytes(bytes(100_000))
        keep_newest(folder, runs, megabytes)
        return folder

    RunWriter(tmp_path, RunInfo("cube"))  # a demonstration in the same folder
    save().rename(tmp_path / "kept")
    for _ in range(5):
        save()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cube_001", "cube_004", "cube_005", "cube_006", "kept"]
    save(megabytes=0.01)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cube_001", "cube_007", "kept"]


LEARN = "skill learn runs/cube_001 runs/cube_002 runs/cube_003 --scene scene.yaml --force -o"


@pytest.mark.parametrize(
    "command",
    [
        f"{LEARN} scene.yaml",
        f"{LEARN} runs/cube_002/001.yaml",
        f"{LEARN} link.yaml",
        "skill learn bag --force -o bag/bag.mcap",
        "skill scene a.preview.png cube=50,130 -o a.yaml",
        "skill scene a.preview.png --background runs/cube_001/002.png cube=57,126 --force -o runs/cube_001/002.png",
        "skill show cube.html --report cube.html",
        "intent train data --recall recursive --force -o data/trials/0001.csv",
    ],
)
def test_no_command_overwrites_an_input(cli, tmp_path, monkeypatch, reaches, command):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "work"))
    Path("link.yaml").hardlink_to("scene.yaml")
    shutil.copy("runs/cube_001/001.png", "a.preview.png")
    shutil.copy("cube.yaml", "cube.html")
    if "data" in command:
        write_reach_data(Path("data"), ReachData(reaches[:16], reaches[0].targets))
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    status, _, error = cli(*command.split())
    assert status == 2 and "is an input of this command" in error
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
