"""`intent train`, `predict`, `evaluate` and `tune`."""

import json
from dataclasses import replace

import numpy as np
import pytest

from robonaut_predict.intent.data.screening import leak_warnings
from robonaut_predict.intent.data.trials import ReachData, Track, folds
from robonaut_predict.intent.options import RECALLS, TuneOptions
from robonaut_predict.intent.training.tuning import design_point, tune
from robonaut_predict.io.reach_data import write_reach_data
from robonaut_predict.io.tracks import track_csv


@pytest.fixture
def folder(tmp_path, reaches):
    targets = [replace(target, label=f"<b>${target.label}_$") for target in reaches[0].targets]
    write_reach_data(
        tmp_path / "data",
        ReachData([replace(trial, label=f"<b>${trial.label}_$", targets=targets) for trial in reaches[:48]], targets),
    )
    return tmp_path / "data"


def test_train_then_predict(cli, folder, tmp_path, reaches):
    model, track = tmp_path / "model.yaml", folder / "trials" / "0000.csv"
    status, out, _ = cli("intent", "train", folder, "-o", model)
    assert status == 0 and "held out by operator" in out and "95% interval" in out and "can support" in out
    status, _, error = cli("intent", "train", folder, "-o", model)
    assert status == 2 and "already exists" in error

    status, out, _ = cli("intent", "predict", model, track, track, "--json")
    first, second = map(json.loads, out.splitlines())
    assert status == 0 and first == second and (first["event"], first["target"]) == ("alarm", "<b>$horizontal_$")
    (tmp_path / "flat.csv").write_text(
        track_csv(Track(reaches[0].track.times, reaches[0].track.poses * ([1] * 3 + [np.nan] * 4)))
    )
    for name, cause in (("flat.csv", "has no orientation"), ("absent.csv", "No such file")):
        assert cli("intent", "predict", model, tmp_path / name)[::2][0] == 2
        assert f"{name}: {cause}" in cli("intent", "predict", model, tmp_path / name)[2]


def test_evaluate_compares_all_recalls_and_writes_a_page(cli, folder, tmp_path):
    status, out, _ = cli("intent", "evaluate", folder, "--json", "--report", tmp_path / "report.html")
    rows = {row["recall"]: row for row in map(json.loads, out.splitlines())}
    assert status == 0 and list(rows) == [*RECALLS, "baseline"] and all(row["reaches"] == 48 for row in rows.values())
    assert rows["filter"]["elapsed"] < 0.7 and rows["filter"]["false"] <= rows["filter"]["false_interval"][1] < 0.2
    page = (tmp_path / "report.html").read_text()
    assert page.count('src="data:image') == 2 and "trials/00" in page and "<b>" not in page


def test_a_wrong_label_is_named_and_left_out(cli, folder, tmp_path):
    lines = (folder / "index.csv").read_text().splitlines()
    lines[1] = lines[1].replace("horizontal", "vertical")
    (folder / "index.csv").write_text("\n".join([*lines, lines[2]]))
    _, out, error = cli("intent", "train", folder, "-o", tmp_path / "model.yaml")
    assert (
        "0000.csv: left out" in error
        and "dropped 1 rows of index.csv" in error
        and "47 reaches" in out
        and " 0 missed" in out
    )


def test_a_first_sample_that_gives_the_label_away_is_reported(reaches):
    assert leak_warnings(reaches) == []
    late = [replace(trial, track=trial.track.between(trial.track.duration * 0.8, np.inf)) for trial in reaches]
    assert "gives the label away" in leak_warnings(late)[0]


def test_tune_writes_a_model_and_the_papers_tables(cli, folder, tmp_path):
    status, out, _ = cli(
        "intent",
        "tune",
        folder,
        "-o",
        tmp_path / "m.yaml",
        "--report",
        tmp_path / "r.html",
        "--grid",
        3,
        "--splits",
        2,
        "--starts",
        2,
        "--features",
        "y-yaw both",
        "--weights",
        "1,5,1",
    )
    assert (
        status == 0 and all(f"Table {i}" in out for i in range(1, 6)) and "<b>" not in (tmp_path / "r.html").read_text()
    )
    assert "alarm" in cli("intent", "predict", tmp_path / "m.yaml", folder / "trials" / "0000.csv")[1]


def test_the_data_of_the_final_figures_choose_nothing(reaches):
    options = TuneOptions(features="both", grid=2, splits=1, starts=1, jobs=1)
    last = folds(reaches[:48])[0][-1]
    swapped = [
        replace(t, label=({"horizontal", "vertical"} - {t.label}).pop()) if t in last else t for t in reaches[:48]
    ]
    honest, misled = (tune(trials, reaches[0].targets, options) for trials in (reaches[:48], swapped))
    assert (honest.model.recall, honest.model.threshold) == (misled.model.recall, misled.model.threshold)
    assert honest.held_out.false < 4 < misled.held_out.false
    assert all(
        search.after.cost(options.weights) <= search.before.cost(options.weights)
        for found in honest.searches.values()
        for search in found
    )


def test_the_design_point_is_the_earliest_then_the_shortest():
    errors = np.array([[0, np.nan, np.nan], [0.1, 0, 0], [0.3, 0.2, 0.1]])
    assert design_point(np.array([1, 2, 3]), np.array([0.5, 1, 2]), errors) == (2, 1)
