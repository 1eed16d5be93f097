"""Files as users save them, and files that went wrong."""

import os
from dataclasses import replace

import numpy as np
import pytest

from robonaut_predict.core.errors import InputError
from robonaut_predict.intent.data.trials import ReachData
from robonaut_predict.intent.options import RECALLS
from robonaut_predict.intent.predictor import Predictor
from robonaut_predict.io import files, tables
from robonaut_predict.io.intent_model import load_intent_model, save_intent_model
from robonaut_predict.io.reach_data import read_reach_data, write_reach_data
from robonaut_predict.io.scenes import read_scene, write_scene
from robonaut_predict.io.skill_model import load_skill, save_skill
from robonaut_predict.io.targets import read_targets
from robonaut_predict.io.tracks import read_track, tidy
from robonaut_predict.nodes.support.parameter_files import node_parameters
from robonaut_predict.perception.hue.colour import Colour
from robonaut_predict.skill.options import Limits

CLEAN = "t,x,y,z\n0.0,-0.5,0.25,1\n0.1,-0.4,0.25,1\n0.2,-0.3,0.25,1\n"
NAMES = ["<b>", "../x", "=1+1", "no", "007", "a, b", "ü", "#1"]


def written(folder, text, name="file.csv"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", " "),
        CLEAN.upper(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Reach 3, Monday\n\n" + CLEAN,
        "# " + CLEAN,
        CLEAN.replace("\n0.1", "\n% paused, 2 s\n#again\n0.1"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace("0.25", '"2.5E-01"'),
        CLEAN.replace("t,x", "t (s),X [m]"),
        CLEAN.replace("\n", ",note\n"),
    ],
)
def test_a_track_reads_the_same_however_it_was_saved(tmp_path, text):
    track = read_track(written(tmp_path, text))
    assert np.c_[track.times, track.poses[:, :3]].tolist() == [
        [0, -0.5, 0.25, 1],
        [0.1, -0.4, 0.25, 1],
        [0.2, -0.3, 0.25, 1],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("t,x,y\n1,2,3", "t, x, y, z; found t, x, y"),
        (CLEAN.replace("-0.4", "abc"), "line 3: x is 'abc'"),
        ("t,x,y,z\n0,0,0,0\n20,0,0,0\n40,0,0,0", "not milliseconds"),
        ("t,x,y,z\n1e18,0,0,0\n1.1e18,0,0,0\n1.2e18,0,0,0", "nanosec"),
        ("t,x,y,z\n0,100,0,0\n0.1,140,0,0\n0.2,180,0,0", "not millimetres"),
        (CLEAN.replace("x,", "x (px),"), "the unit of x is 'px', and not one of .*mm"),
        (CLEAN.replace("z\n", "z,qx\n"), "qy is missing"),
        (CLEAN.replace(".", ","), "has 7 cells"),
        (CLEAN.replace(",", ";").replace("-0.4", "1.000,4"), "both '.' and ','"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("z\n", "z,X\n"), "two columns named 'x'"),
    ],
)
def test_a_bad_track_is_refused_with_its_name_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"file.csv: .*{message}"):
        read_track(written(tmp_path, text))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,0,0,0\na,1,1,1", "used twice"),
        ("none,0,0,0", "reserved"),
        ("a,0,nan,0", "not finite"),
        ("a,0,,0", "y is ''"),
        ("", "no target"),
        ("\n".join(f"t{i},0,0,0" for i in range(300)), "limit of 256"),
    ],
)
def test_bad_targets_are_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read_targets(written(tmp_path, "label,x,y,z\n" + row))


def test_a_wild_stamp_a_restarted_clock_and_a_blank_gripper_lose_no_other_rows(tmp_path):
    rows = [f"{t},0,0,0,{'' if i == 3 else i}" for i, t in enumerate([0, 0.1, 9999, 0.3, 0.4, 0.5, 0.6, 0.7, 0, 0.1])]
    track = tidy(read_track(written(tmp_path, "t,y,x,z,gripper\n" + "\n".join(rows))))
    assert track.times == pytest.approx([0, 0.1, 0.3, 0.4, 0.5, 0.6, 0.7, 2.7, 2.8])
    assert track.gripper.tolist() == [0, 1, 2, 4, 5, 6, 7, 8, 9]


def test_oversized_files_are_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate((tables.MAX_MEGABYTES + 1) * 10**6)
    for read in (read_track, load_intent_model, read_scene):
        with pytest.raises(InputError, match="over the limit"):
            read(tmp_path / "huge.csv")


def test_names_stay_text(tmp_path, reaches, models):
    targets = [replace(reaches[0].targets[0], label=name) for name in NAMES]
    write_reach_data(
        tmp_path / "data", ReachData([replace(reaches[0], label=name, targets=targets) for name in NAMES], targets)
    )
    assert [trial.label for trial in read_reach_data(tmp_path / "data").trials] == NAMES
    assert ",=" not in (tmp_path / "data" / "index.csv").read_text()
    save_intent_model(tmp_path / "model.yaml", replace(models(), targets=targets))
    assert [target.label for target in load_intent_model(tmp_path / "model.yaml").targets] == NAMES
    write_scene(tmp_path / "scene.yaml", dict.fromkeys(NAMES, Colour((1, 20))))
    assert list(read_scene(tmp_path / "scene.yaml").objects) == NAMES
    assert {files.new_folder(tmp_path / "runs", name).parent for name in NAMES} == {tmp_path / "runs"}


def test_an_index_may_leave_out_the_targets_and_cut_at_the_grasp(tmp_path):
    written(tmp_path, CLEAN + "0.3,-0.2,0.25,1\n", "a.csv")
    (tmp_path / "b.csv").symlink_to("a.csv")
    written(tmp_path, "Label;File;Grasp time\nMug;a.csv;0,2\nmug;b.csv;0,2\nNone;a.csv;\n", "index.csv")
    trials, targets, *_ = read_reach_data(tmp_path)
    assert [(trial.label, len(trial.track.times)) for trial in trials] == [("Mug", 3), ("Mug", 3), ("none", 4)]
    assert [target.pose[:3].tolist() for target in targets] == [[-0.3, 0.25, 1]]


@pytest.mark.parametrize("recall", RECALLS)
def test_a_saved_model_gives_the_same_events(tmp_path, models, reaches, recall):
    save_intent_model(tmp_path / "model.yaml", models(recall))
    track = reaches[65].track
    before, after = (
        Predictor(model).feed(track.times, track.poses)
        for model in (models(recall), load_intent_model(tmp_path / "model.yaml"))
    )
    assert before and [event[:4] for event in before] == [event[:4] for event in after]


def test_damaged_newer_and_mistaken_models_are_named(tmp_path, models, skill):
    save_intent_model(tmp_path / "a.yaml", models())
    save_skill(tmp_path / "b.yaml", skill)
    for name, load, other in (("a.yaml", load_intent_model, load_skill), ("b.yaml", load_skill, load_intent_model)):
        text = (tmp_path / name).read_text()
        cuts = [text[: int(share * len(text))] for share in (0, 0.01, 0.3, 0.7, 0.999)]
        for damaged in (*cuts, text.replace("  - [", "  - [1, ", 1), text.replace("\n  ", "\n  x", 1)):
            with pytest.raises(InputError, match=r"bad\.yaml"):
                load(written(tmp_path, damaged, "bad.yaml"))
        with pytest.raises(InputError, match="format 3, and this release reads up to format 2"):
            load(written(tmp_path, text.replace("format: 2", "format: 3"), "new.yaml"))
        with pytest.raises(InputError, match="its kind is"):
            other(tmp_path / name)


def test_a_full_disk_leaves_the_old_file(tmp_path):
    resource = pytest.importorskip("resource")
    path, limits = written(tmp_path, "old"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        with pytest.raises(InputError, match=r"file\.csv: File too large"):
            files.write_whole(path, bytes(2 * 10**6))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["file.csv"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("objects: {a: {hue: [0.1, 0.2]}}", "in degrees"),
        ("objects: {a: {hue: [1, 20], min_value: 80}}", "0 to 1"),
        ("objects: {a: {hues: [1, 20]}}", "'hues' is not one of"),
        ("objects: {a: {hue: 5}}", "list of 2"),
        ("objects: {a: {hue: [1, 9]}, a: {hue: [1, 9]}}", "given twice"),
        ("cube: 3", "'cube' is not one of"),
        ("[", "not valid YAML"),
    ],
)
def test_bad_scenes_are_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=f"scene.yaml: .*{message}"):
        read_scene(written(tmp_path, text, "scene.yaml"))


def test_settings_take_numbers_of_any_type():
    limits = Limits(workspace=[0, 0, 0, 1, 1, 1], max_force=15)
    assert limits.workspace == (0, 0, 0, 1, 1, 1) and isinstance(limits.max_force, float)
    for workspace in ([], [1, 0, 0, 0, 1, 1]):
        with pytest.raises(InputError, match="workspace is required"):
            Limits(workspace)


def test_a_nodes_parameters_are_found_under_any_form_of_its_name(tmp_path):
    text = (
        "/**: {ros__parameters: {a: 1, b: 1}}\n/**/handover: {ros__parameters: {b: 2}}\n"
        "left: {handover: {ros__parameters: {c: 3}}}\n/right/*: {ros__parameters: {c: 4}}\n"
        "handover: {ros__parameters: {d: 5}}"
    )
    found = [node_parameters(written(tmp_path, text), name) for name in ("/left/handover", "/right/other", "/handover")]
    assert found == [{"a": "1", "b": "2", "c": "3"}, {"a": "1", "b": "1", "c": "4"}, {"a": "1", "b": "2", "d": "5"}]
