"""The tutorials' command lines, on simulated recordings. test_launch.py and test_rigs.py run those that need ROS."""

import glob
import re
import shlex
import subprocess
from pathlib import Path

import bags
import cv2
import pytest

from robonaut_predict.io.runs import RunWriter
from robonaut_predict.perception.hue.picking import candidates
from robonaut_predict.sim.operator import simulate_shift
from robonaut_predict.sim.scene import SCENES
from robonaut_predict.sim.teachers import TEACHERS
from robonaut_predict.sim.trials import teach

DOCS = Path(__file__).parents[1] / "docs"


def follow(cli, name, changes=()):
    text = (DOCS / name).read_text().replace("\\\n", " ")
    for old, new in changes:
        text = re.sub(old, new, text)
    printed = ""
    for line in re.findall(r"^robonaut-predict (?!skill teach|console|doctor|targets)(.*)", text, re.MULTILINE):
        status, out, error = cli(
            *(path for word in shlex.split(line, comments=True) for path in sorted(glob.glob(word)) or [word])
        )
        assert status == 0, (line, out, error)
        printed += out
    return printed


def test_from_a_bag_to_alarms(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("targets.csv").write_text(
        re.search(r"```csv\n(.*?)```", (DOCS / "tutorial-alarms.md").read_text(), re.DOTALL)[1]
    )
    for seed in (1, 2):
        bags.write(Path(f"shift_{seed}"), bags.of_track(simulate_shift(400, seed, delayed=False)[0]))
    assert "alarm horizontal" in follow(cli, "tutorial-alarms.md") and Path("report.html").exists()


def test_from_teaching_to_a_verdict(cli, tmp_path, monkeypatch, table):
    monkeypatch.chdir(tmp_path)
    for seed in range(4):
        run = teach(table, "close_box", TEACHERS[0], seed)
        writer = RunWriter(Path("runs"), run.info)
        for keyframe, image in zip(run.keyframes, run.images):
            writer.add(keyframe, image)
        writer.finish()
    first = cv2.imread("runs/close_box_001/001.png")
    points = [
        (rf"{name}=\d+,\d+", "{}={:.0f},{:.0f}".format(name, *candidates(first, colour)[0].place))
        for name, colour in SCENES["close_box"].objects.items()
    ]
    assert "close_box_004: success" in follow(cli, "tutorial-skills.md", points)


def test_the_demo(tmp_path, table):
    pytest.importorskip("rclpy")

    def run(*arguments):
        done = subprocess.run(
            ["robonaut-predict", *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=900
        )
        assert "Traceback" not in done.stderr
        return done

    done = run("demo", "--out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"Verdict: (\w+).* it (\w+)\)", done.stdout) == [("success", "worked")] * 2 + [
        ("failure", "failed")
    ]
    assert "Retracted: red" in done.stdout and (tmp_path / "out" / "report.html").read_text().count("<img") > 5
    assert "alarm box" in run("intent", "predict", "out/intent.yaml", "out/bag").stdout
    assert re.findall(
        r"^\S+: (\w+):", run("skill", "check", "out/skills/place_blocks.yaml", "out/bag").stdout, re.MULTILINE
    ) == ["success", "failure"]
