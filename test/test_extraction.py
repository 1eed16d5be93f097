"""`intent extract` and `intent score` on the ways that people really drive."""

import json
from dataclasses import replace
from pathlib import Path

import bags
import numpy as np
import pytest
from drive import HOME, PICKS, TARGETS, Drive

from robonaut_predict.core import geometry
from robonaut_predict.intent.data import extraction
from robonaut_predict.intent.data.recordings import Recording
from robonaut_predict.intent.options import ExtractOptions
from robonaut_predict.io.reach_data import read_reach_data
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.io.tracks import track_csv


@pytest.fixture(autouse=True)
def _in_a_folder_with_targets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("targets.csv").write_text(targets_csv(TARGETS))


@pytest.fixture
def extract(cli):
    def run(track, *options):
        Path("work.csv").write_text(track_csv(track))
        status, _, error = cli("intent", "extract", "work.csv", "--targets", "targets.csv", "-o", "data", *options)
        assert status == 0, error
        return read_reach_data("data").trials

    return run


def reaches(trials):
    return [trial.label for trial in trials if trial.is_reach]


def test_the_whole_approach_is_kept_across_clutching_hovering_pre_shaping_and_a_fumble(extract):
    drive = Drive().go("left", share=0.4).rest(3).grip(0.8).go("left", (0, 0, 0.12)).rest(10).go("left", (0.02, 0, 0))
    (reach,) = extract(drive.go("left", (0, 0, 0.07)).go("left").grip(0.4).go("home").track())
    assert reach.label == "left" and geometry.distance(reach.track.poses[0], HOME) < 0.01


def test_touches_without_a_dwell_are_found_also_when_they_overshoot(extract):
    drive = Drive(0.6)
    for name, beyond in (("left", 0), ("right", 0.06), ("middle", 0.03), ("left", 0)):
        drive.go(name, (beyond / 2, 0, -beyond)).go("home").rest(1)
    trials = extract(drive.track(gripper=False))
    assert reaches(trials) == ["left", "right", "middle", "left"]
    assert all(geometry.distance(t.track.poses[0], HOME) < 0.02 for t in trials if t.is_reach)


def test_a_release_at_a_place_target_is_a_reach_among_the_place_targets(extract, cli):
    drive = Drive()
    for name in ("left", "right", "middle"):
        drive.go(name).grip(0.5).go("bin").grip(1).go("home").rest(1)
    trials = extract(drive.track())
    assert reaches(trials) == ["left", "bin", "right", "bin", "middle", "bin"]
    assert all((len(trial.targets) == 1) == (trial.label == "bin") for trial in trials)
    assert cli("intent", "train", "data", "-o", "model.yaml")[0] == 0
    events = map(json.loads, cli("intent", "predict", "model.yaml", "work.csv", "--json")[1].splitlines())
    assert [event["target"] for event in events if event["event"] == "alarm"] == reaches(trials)


def test_motion_that_ended_at_a_target_is_not_taught_as_no_reach(extract):
    trials = extract(Drive().go("right").rest(1).go("home").rest(3).fetch("left").go("middle").rest(1).track())
    assert reaches(trials) == ["left"] and len(trials) > 1
    for trial in (trial for trial in trials if not trial.is_reach):
        assert min(geometry.distance(trial.track.poses[-1], target.pose) for target in PICKS) > 0.2


def test_tomorrows_work_is_added_to_an_index_that_a_spreadsheet_saved(extract, cli):
    extract(Drive().fetch("left").track())
    rows = [line.split(",")[:2] for line in Path("data/index.csv").read_text().splitlines()]
    before = "My reaches\n" + "".join(
        f"{file};{'Notes' if file == 'file' else 'fine'};{label}\n" for file, label in rows
    )
    Path("data/index.csv").write_text(before)
    assert "--append adds to it" in cli("intent", "extract", "work.csv", "--targets", "targets.csv", "-o", "data")[2]
    Path("targets.csv").write_text(targets_csv([*TARGETS, replace(PICKS[0], label="new", pose=PICKS[0].pose + 0.3)]))
    for pause in (1.5, 0.2):
        trials = extract(
            Drive(seed=1).fetch("right", "middle").track(), "--append", "--operator", "second", "--pause", pause
        )
        assert [(t.label, t.operator) for t in trials if t.is_reach] == [
            ("left", ""),
            ("right", "second"),
            ("middle", "second"),
        ]
    lines = Path("data/index.csv").read_text().splitlines()
    assert all(line.startswith(old) for line, old in zip(lines, before.splitlines()))
    assert [any(target.label == "new" for target in t.targets) for t in trials if t.is_reach] == [False, True, True]


def test_a_bag_gives_its_gaze_and_says_when_the_executor_drove(cli):
    track = (drive := Drive().fetch("left", "right", "middle")).track()
    messages = list(bags.of_track(track))
    messages += [("/gaze", t, bags.pose_stamped(t, geometry.make_pose((0, 0, 1), (0, 1, 0)))) for t in track.times[::3]]
    for event, t in ((0, drive.marks[1] - 0.5), (2, drive.marks[1] + 1)):
        messages.append(
            ("/keyframe_events", t, bags.make("robonaut_predict/KeyframeEvent", bags.header(t), event, "", "", ""))
        )
    bag = bags.write(Path("bag"), sorted(messages, key=lambda message: message[1]))
    assert "the executor drove to right" in cli("intent", "extract", bag, "--targets", "targets.csv", "-o", "data")[1]
    trials = read_reach_data("data").trials
    assert reaches(trials) == ["left", "middle"]
    assert trials[-1].track.gaze[5] == pytest.approx([0, 0, 1, np.cos(1), 0, -np.sin(1)], abs=1e-5)
    error = cli("intent", "predict", "default", bag, "--targets", "targets.csv", "--save-adapted", "adapted.yaml")[2]
    assert "adapted to 2 grasps" in error


def test_score_counts_misses_false_alarms_and_warning_by_operator_and_target(cli):
    Path("targets.csv").write_text(targets_csv([replace(t, label=f"<b>${t.label}") for t in PICKS]))
    Path("a.csv").write_text(track_csv(Drive().fetch("left", "right", "left").track()))
    Path("b.csv").write_text(track_csv(Drive().go("right").rest(2).go("home").rest(2).fetch("middle").track()))
    command = ["intent", "score", "default", "a.csv", "b.csv", "--targets", "targets.csv"]
    status, out, error = cli(*command, "--operator=first", "--operator=second", "--json", "--report", "score.html")
    rows = {row["name"]: row for row in map(json.loads, out.splitlines())}
    counts = {name: (row["grasps"], row["missed"], row["false_alarms"]) for name, row in rows.items()}
    assert status == 0 and counts == {
        "": (4, 0, 1),
        "first": (3, 0, 0),
        "second": (1, 0, 1),
        "<b>$left": (2, 0, 0),
        "<b>$middle": (1, 0, 0),
        "<b>$right": (1, 0, 1),
    }
    assert 0.5 < rows[""]["warning"] < 1.8 and rows[""]["false_alarms_an_hour"] == pytest.approx(1 / rows[""]["hours"])
    page = Path("score.html").read_text()
    assert "intent train" in error and page.count('src="data:image') == 2 and "<b>" not in page
    assert "does not say where" in cli(*command[:4])[2]


@pytest.mark.parametrize(("kind", "words"), [("Place", ""), ("", ""), ("drop", "not pick or place")])
def test_a_targets_kind_is_read_in_any_case(cli, kind, words):
    Path("targets.csv").write_text(f"label,x,y,z,Kind\na,0.55,0.22,0.05,{kind}\n")
    Path("a.csv").write_text(track_csv(Drive().go("left").rest(2).track()))
    status, out, error = cli("intent", "predict", "default", "a.csv", "--targets", "targets.csv")
    assert words in error and status == 2 * bool(words) and ("alarm a" in out) == (not kind)


def test_fingers_that_close_further_at_another_target_were_only_pre_shaped(extract):
    drive = Drive().go("left", (0, 0, 0.07)).grip(0.7).go("right").grip(0.3).go("home").grip(1)
    assert reaches(extract(drive.track())) == ["right"]


def test_a_tag_that_vanished_does_not_label_the_reaches_of_the_object_in_its_place():
    track, (left, middle, _) = Drive().rest(6).fetch("left").track(), (target.pose for target in PICKS)
    times = track.times[::5]
    places = {
        "old": (times[:10], np.tile(left, (10, 1))),
        "new": (times, np.where(times[:, None] < 2, middle, left + 0.01)),
    }
    found = extraction.extract(Recording(track, places).without_replaced(), ExtractOptions(), "", "")
    assert reaches(found.trials) == ["new"]
