"""From four videos to a corrected model, on the command line; and the pretrained weights."""

import html
import json
import re
import shlex

import cv2
import numpy as np
import pictures
import pytest
import workbench
from workbench import OTHER_TRAY, TRAY, film, picture

from robonaut_predict.core.errors import InputError
from robonaut_predict.io.skill_model import load_skill, save_skill
from robonaut_predict.perception.appearance import weights
from robonaut_predict.skill.monitor import Monitor


def video(path, frames):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 10, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def test_learn_review_and_correct(cli, tmp_path):
    demos = [video(tmp_path / f"demo_{seed}.avi", film(seed)) for seed in range(4)]
    good, model, report = video(tmp_path / "good.avi", film(20)), tmp_path / "nut.yaml", tmp_path / "review.html"
    other = pictures.save(tmp_path / "<b> it's $(other)", film(21, end=OTHER_TRAY))
    (broken := tmp_path / "broken.mp4").write_text("no video")
    status, out, _ = cli("skill", "learn", *demos, "-o", model)
    assert status == 0 and out.splitlines()[-1].startswith("What would help most")

    status, out, error = cli("skill", "check", model, good, broken, other, "--json", "--report", report)
    assert status == 2 and [json.loads(line)["verdict"] for line in out.splitlines()] == [
        "success",
        "unknown",
        "failure",
    ]
    assert "1 of 2 runs succeeded: 50.0% (1.3% to 98.7%)" in error and "1 could not be read" in error
    page = report.read_text()
    assert "<b>" not in page and page.count("<img") == 6 and page.index("broken.mp4") < page.index("good.avi")

    (command,) = [shlex.split(html.unescape(text)) for text in re.findall("<code>(.*--success.*)</code>", page)]
    assert cli(*command[1:])[0] == 0 and cli("skill", "check", model, good, other)[0] == 0
    assert cli("skill", "correct", model, "--failure", other)[0] == 0 and cli("skill", "check", model, other)[0] == 1
    assert (len((sources := load_skill(model).sources).successes), sources.failures[0].path) == (4, other.name)

    video(demos[0], film(30))
    before, (status, _, error) = model.read_bytes(), cli("skill", "correct", model, "--success", good)
    assert status == 2 and "demo_0.avi: has changed" in error and model.read_bytes() == before
    assert cli("skill", "show", model)[0] == 0 and (tmp_path / "nut.states.html").read_text().count("<img") == 5


def test_failures_before_a_success_are_not_hidden_in_it(cli, tmp_path, nut):
    """The arm misses twice and goes home, where it rests. Then it succeeds."""
    start, home, frames = workbench.start(20), np.array([700, 220]), []
    for works in (False, False, True):
        frames += [([start], None)] * 8 + [([start], hand) for hand in np.linspace(home, start, 8)]
        frames += [([hand if works else start], hand) for hand in np.linspace(start, TRAY, 10)]
        frames += [([TRAY if works else start], hand) for hand in np.linspace(TRAY, home, 10)]
    frames += [([TRAY], None)] * 8
    save_skill(tmp_path / "nut.yaml", nut)
    path = video(tmp_path / "shift.avi", [picture(*frame, seed=i % 5) for i, frame in enumerate(frames)])
    out = cli("skill", "check", tmp_path / "nut.yaml", path, "--json")[1]
    assert [json.loads(line)["verdict"] for line in out.splitlines()] == ["failure", "failure", "success"]


def test_missing_or_damaged_weights_name_the_command(cli, tmp_path, monkeypatch, nut):
    monkeypatch.setenv(weights.VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match="robonaut-predict skill weights"):
        Monitor(nut)
    assert not any(tmp_path.iterdir())
    (tmp_path / weights.FILE).write_bytes(b"cut short")
    status, _, error = cli("skill", "weights")
    assert status == 2 and "delete it" in error


def test_a_motion_alone_needs_no_weights(cli, tmp_path, monkeypatch):
    from test_released import FOLDER

    monkeypatch.setenv(weights.VARIABLE, str(tmp_path / "weights"))
    assert cli("skill", "learn", *(FOLDER / "runs").iterdir(), "--motion-only", "-o", tmp_path / "cube.yaml")[0] == 0
    assert load_skill(tmp_path / "cube.yaml").view is None and not (tmp_path / "weights").exists()
