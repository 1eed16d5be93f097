"""Tracks and targets as other tools write them."""

import json
import re
import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from robonaut_predict.core import faults, geometry
from robonaut_predict.core.errors import InputError, InputWarning
from robonaut_predict.core.targets import Target
from robonaut_predict.intent.data.trials import Track
from robonaut_predict.intent.resampling import StampFilter
from robonaut_predict.intent.shift import Shift
from robonaut_predict.io.intent_model import save_intent_model
from robonaut_predict.io.targets import read_targets, targets_csv, with_targets
from robonaut_predict.io.tracks import read_track, track_csv
from robonaut_predict.io.yaml_text import read_yaml
from robonaut_predict.sim.operator import simulate_shift

EPOCH = 1_700_000_000
T = np.arange(200) / 50
XYZ = np.c_[0.3 + 0.1 * T, -0.05 * T**2, 0.2 + 0.01 * T]
TURNS = Rotation.from_rotvec(np.c_[0.3 * T, 0.1 - 0.2 * T, 0.5 + 0.1 * T])
Q, NS = TURNS.as_quat(), EPOCH * 10**9 + np.arange(200) * 20_000_000
MATRICES = np.tile(np.eye(4), (200, 1, 1))
MATRICES[:, :3, :3], MATRICES[:, :3, 3] = TURNS.as_matrix(), XYZ
ZERO = 0 * T


def text(header, *parts, separator=","):
    rows = zip(*(np.reshape(part, (len(parts[0]), -1)).tolist() for part in parts))
    return header + "\n" + "".join(separator.join(str(v) for part in row for v in part) + "\n" for row in rows)


def each(form, parts="xyz"):
    return ",".join(form.format(part) for part in parts)


def read(folder, content, columns=""):
    (folder / "track.txt").write_text(content, "utf-8")
    return read_track(folder / "track.txt", columns)


ROS = each("field.pose.position.{}") + "," + each("field.pose.orientation.{}", "xyzw")
FORMS = {
    "rostopic": text(f"%time,field.header.seq,field.header.stamp,{ROS}", NS + 7_000_000, ZERO, NS, XYZ, Q),
    "rostopic in simulated time": text(f"%time,field.header.stamp,{ROS}", NS - NS[0] + 1, NS - NS[0] + 1, XYZ, Q),
    "odometry": text(
        f"header.stamp.sec,header.stamp.nanosec,{each('pose.pose.position.{}')},"
        f"{each('pose.pose.orientation.{}', 'xyzw')},{each('twist.twist.linear.{}')},{each('twist.twist.angular.{}')}",
        *(NS // 10**9, NS % 10**9, XYZ, Q, Q[:, :3], Q[:, :3]),
    ),
    "transform": text(
        f"Time,{each('transform.translation.{}')},{each('transform.rotation.{}', 'xyzw')}", EPOCH + T, XYZ, Q
    ),
    "TUM": text("# ground truth\n# timestamp tx ty tz qx qy qz qw", EPOCH + T, XYZ, Q, separator=" "),
    "EuRoC": text(f"#timestamp [ns], {each('p_RS_R_{} [m]')},{each('q_RS_{} []', 'wxyz')}", NS, XYZ, np.roll(Q, 1, 1)),
    "MATLAB": text("%   t [s]  x [m]  y [m]  z [m] qx qy qz qw", T, XYZ, Q, separator="  \t"),
    "savetxt": text("# t x y z qx qy qz qw", T, XYZ, Q),
    "pandas": text(
        ",time_ms,pos_x_mm,pos_y_mm,pos_z_mm,QuatX,QuatY,QuatZ,QuatW", np.arange(200), T * 1e3, XYZ * 1e3, Q
    ),
    "dates": text(f"timestamp,{each('ee_{}')},{each('ee_q{}', 'xyzw')}", NS.astype("M8[ns]").astype(str), XYZ, Q),
    "Unix milliseconds": text("stamp,x,y,z,qx,qy,qz,qw", NS // 10**6, XYZ, Q),
    "a row of units": text(
        "t;x;y;z;roll;pitch;yaw\ns;cm;cm;cm;deg;deg;deg", T, XYZ * 100, TURNS.as_euler("xyz", True), separator=";"
    ),
    "degrees": text("t,x,y,z,yaw,pitch,roll", T, XYZ, TURNS.as_euler("xyz", True)[:, ::-1]),
    "radians": text("t,x,y,z,Roll,Pitch,Yaw", T, XYZ, TURNS.as_euler("xyz")),
    "rotation vector": text(f"t,x,y,z,{each('rotvec_{}')}", T, XYZ, TURNS.as_rotvec()),
    "rotation matrix": text(f"t,x,y,z,{each('R{}', (11, 12, 13, 21, 22, 23, 31, 32, 33))}", T, XYZ, TURNS.as_matrix()),
    "Franka": text(
        "%time,"
        + ",".join(each(f"field.{name}{{}}", range(16)) for name in ("O_T_EE_d", "F_T_EE", "O_T_EE", "EE_T_K")),
        *(NS, *[MATRICES[::-1]] * 2, MATRICES.swapaxes(1, 2), MATRICES[::-1]),
    ),
    "a matrix row by row": text(f"t,{each('pose[{}]', range(16))}", T, MATRICES),
    "RTDE": text(
        ",".join(
            [
                "timestamp",
                *(each(f"{name}_{{}}", range(6)) for name in ("target_TCP_pose", "actual_q", "actual_TCP_pose")),
            ]
        ),
        *(T, XYZ[::-1], XYZ, XYZ, XYZ, XYZ, TURNS.as_rotvec()),
    ),
    "several rows": text(
        "Take,one\n\n,Name"
        + ",hand" * 7
        + "\n,,"
        + "Rotation," * 4
        + "Position,Position,Position\nFrame,Time (Seconds),X,Y,Z,W,X,Y,Z",
        *(np.arange(200), T, Q, XYZ),
    ),
    "beside an object's": text(f"t,{each('object_{}')},x,y,z,qx,qy,qz,qw", T, XYZ[::-1], XYZ, Q),
    "beside torques and other extras": text(
        "# t, x, y, z: the hand\nt,x,y,z,qx,qy,qz,qw,Fx,Tx,Ty,Tz,px,w,rx,ry,rz", T, XYZ, Q, Q, XYZ, T, T
    ),
    "beside moments and a cube": text(
        f"time,{each('tcp_{}')},q0,qx,qy,qz,Mx,My,Mz,{each('cube_pos_{}', '012')}", T, XYZ, np.roll(Q, 1, 1), -XYZ, -XYZ
    ),
    "the same time twice": text("time_sec,time_ms,x,y,z,qx,qy,qz,qw", T, T * 1e3, XYZ, Q),
    "appended": "".join(text("t,x,y,z,qx,qy,qz,qw", T[at], XYZ[at], Q[at]) for at in (slice(70), slice(70, None))),
}


def assert_is_the_track(track):
    assert track.times - track.times[0] == pytest.approx(T, abs=1e-6)
    assert track.poses[:, :3] == pytest.approx(XYZ, abs=1e-9)
    assert geometry.angle(track.poses, np.c_[XYZ, Q]).max() < 1e-6


@pytest.mark.parametrize("form", FORMS)
def test_a_header_that_names_its_columns_is_understood(tmp_path, form):
    assert_is_the_track(read(tmp_path, FORMS[form]))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (text("", T, XYZ, Q, separator=" "), "t=1,x=2,y=3,z=4,qx=5,qy=6,qz=7,qw=8"),
        (text("", T, XYZ, Q), "T=0, X=1, Y=2, Z=3, qx=4, qy=5, qz=6, qw=7"),
        (text("", NS // 10**9, NS % 10**9, ["world"] * 200, XYZ, Q), "t=1,nsec=2,x=4,y=5,z=6,qx=7,qy=8,qz=9,qw=10"),
        (text(f"t,{each('left_{}')},{each('right_{}')},{each('right_q{}', 'xyzw')}", T, -XYZ, XYZ, Q), "x=right_x"),
        (text("t,x,y,z,qx,qy,qz,qw", T * 1000, XYZ, Q), "t=t[ms]"),
        (text("t,x,y,z,qx,qy,qz,qw", T, XYZ * 1000, Q), "x=x[mm]"),
        (
            text(
                "Objects\n50\nFrame,RX,RY,RZ,TX,TY,TZ\n,rad,rad,rad,mm,mm,mm",
                np.arange(200),
                TURNS.as_rotvec(),
                XYZ * 1e3,
            ),
            "t=Frame[50 Hz],rx=RX,ry=RY,rz=RZ",
        ),
        (text("zeit,a,b,c,A,B,C", T, XYZ, TURNS.as_euler("xyz")), "t=zeit,x=a,y=b,z=c,roll=A,pitch=B,yaw=C"),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, content, columns):
    with pytest.raises(InputError, match="--columns"):
        read(tmp_path, content)
    assert_is_the_track(read(tmp_path, content, columns))


@pytest.mark.parametrize("names", ["rx,ry,rz", "q0,q1,q2,q3", "rot_x,rot_y,rot_z"])
def test_a_rotation_of_unknown_form_is_left_out_and_said_to_be(tmp_path, names):
    with pytest.warns(InputWarning, match=f"left out the columns {names.replace(',', ', ')}.*--columns"):
        track = read(tmp_path, text(f"t,x,y,z,{names}", T, XYZ, Q[:, : names.count(",") + 1]))
    assert np.isnan(track.poses[:, 3:]).all()


def test_interleaved_topics_give_each_pose_the_last_gripper_reading(tmp_path):
    header = f"__time,{each('/arm/pose/orientation/{}', 'wxyz')},{each('/arm/pose/position/{}')},/hand/finger/position"
    poses = text(header, T, np.roll(Q, 1, 1), XYZ, [""] * 200).splitlines()
    rows = [row for i in range(200) for row in (f"{T[i] - 0.003},,,,,,,,{i}", poses[i + 1])]
    assert_is_the_track(track := read(tmp_path, "\n".join([header, *rows])))
    assert track.gripper.tolist() == list(range(200))


def test_a_stamp_that_stands_still_gives_way_to_the_time_of_receipt(tmp_path):
    with pytest.warns(InputWarning, match="do not advance"):
        assert_is_the_track(read(tmp_path, text(f"%time,field.header.stamp,{ROS}", NS, ZERO, XYZ, Q)))


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (text("t,x,y,z,qx,qy,qz,qw", T, XYZ, TURNS.as_euler("xyz"), ZERO + 1), "", "Euler angles"),
        (text("t,x,y,z", [f"{n // 10**9}.{n % 10**9}" for n in (NS + 5).tolist()], XYZ), "", "leading zeros"),
        (text("t,x,y,z", ZERO + 1.7e9, XYZ), "", "do not advance"),
        (text("t,x,y,z", T, XYZ + np.arange(200)[:, None] % 2), "", "alternates between two places, 1.7"),
        (text(f"t,{each('object_{}')}", T, XYZ), "", "only another position"),
        (text("sim_time,wall_time,x,y,z", T, T, XYZ), "", "several times"),
        (text("t,x,y,z", T, XYZ), "t=when", "names 'when', and 0 columns"),
        (text("t,x,y,z", T, XYZ), "time=1", "ROLE=NAME"),
        (text("", T, XYZ), "t=1,x=2,y=3,z=9", "has 9 cells"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, columns)


@given(st.integers(0, 10**6), st.sampled_from([5, 20, 125, 1000]), st.floats(0.05, 20))
def test_a_sound_clock_has_no_fault_at_any_rate_and_pace(seed, rate, pace):
    """With jitter, a burst, a gap, a wild stamp, a clock that starts again, and one that ticks more slowly."""
    rng, rows = np.random.default_rng(seed), np.arange(10 * rate)
    stamps = 50 + rows / rate + 3 * (rows > rng.integers(len(rows)))
    received = np.maximum.accumulate(stamps / pace + rng.exponential(0.2 / rate, len(rows)))
    stamps = np.round(stamps - 40 * (rows > rng.integers(len(rows))), 2)
    stamps[rng.integers(len(rows))] = 1e6
    poses = np.c_[
        0.3 + 0.05 * np.sin(rows / rate)[:, None] + rng.normal(0, 1e-3, (len(rows), 3)), [[0, 0, 0, 1]] * len(rows)
    ]
    assert not (
        faults.stamp_fault(stamps, poses, received) or faults.source_fault(poses) or faults.quaternion_fault(poses)
    )


@given(st.lists(st.sampled_from([0.02] * 6 + [5.0, -5.0, 99.0]), min_size=1, max_size=30), st.integers(1, 5))
def test_wild_stamps_are_found_however_samples_are_batched(steps, size):
    track = Track(np.cumsum(steps), np.zeros((len(steps), 7)))

    def kept(size):
        stamps = StampFilter()
        parts = [part for at in range(0, len(steps), size) for part in stamps.steady(track.take(slice(at, at + size)))]
        return np.concatenate([part.times for part in parts]).tolist(), stamps.wild

    assert kept(size) == kept(len(steps)) and len(kept(size)[0]) + kept(size)[1] >= len(steps) - 1


@pytest.mark.parametrize("wild", [-1000.0, 1e9])
def test_one_wild_stamp_makes_a_shift_forget_nothing(models, wild):
    track = simulate_shift(100, 1, delayed=False)[0]
    times, row = track.times.copy(), len(track.times) * 3 // 4
    times[row] = wild
    plain, hit = Shift(models()), Shift(models())
    events = hit.feed(Track(times, track.poses, track.gripper))
    assert [e[:3] for e in events] == [e[:3] for e in plain.feed(track.take(np.arange(len(times)) != row))]
    assert hit.learned == plain.learned > 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t, p: (t, p * [-1, -1, 1, 1, 1, 1, 1]), "half a turn about z"),
        (lambda t, p: (t, p[:, [0, 2, 1, 3, 4, 5, 6]] * [1, 1, -1, 1, 1, 1, 1]), "z up, not y"),
        (lambda t, p: (t, p + np.array([0, 5, 0, 0, 0, 0, 0])), "are frame and units right"),
        (lambda t, p: (t, p[[0] * len(p)]), "the hand moves under"),
        (lambda t, p: (t[:12], p[:12]), "the stamps span"),
        (lambda t, p: (t + 3 * (np.arange(len(t)) // 4), p), "have a gap"),
        (
            lambda t, p: (np.r_[t, t + t[-1] + 0.02], np.r_[p[::-1], p], np.where(np.arange(2 * len(t)) < 3, 1, 0.5)),
            "the gripper is shut",
        ),
    ],
)
def test_no_alarm_comes_with_its_likely_cause(tmp_path, cli, models, reaches, change, cause):
    save_intent_model(tmp_path / "model.yaml", models())
    for track, said in (
        (reaches[64].track, False),
        (Track(*change(reaches[64].track.times, reaches[64].track.poses)), True),
    ):
        (tmp_path / "track.csv").write_text(track_csv(track))
        status, _, error = cli("intent", "predict", tmp_path / "model.yaml", tmp_path / "track.csv")
        assert (status, cause in error, bool(error)) == (0, said, said), error


def test_targets_take_other_names_and_units_and_leave_out_a_total(tmp_path):
    (file := tmp_path / "t.csv").write_text(
        "Name;X (mm);Y;Z;Yaw [deg];Pitch;Roll\na;100;0;50;90;0;0\nb;300;0;50;;;\nSum;400;0;100\n"
    )
    with pytest.warns(InputWarning, match="line 4, which sums up"):
        first, second = read_targets(file)
    assert first.pose == pytest.approx([0.1, 0, 0.05, 0, 0, 0.5**0.5, 0.5**0.5]) and np.isnan(second.pose[3:]).all()
    file.write_text("label,x,y,z\na,0.3,0,0\nb,0,0.3,0\nc,0.3,0.3,0\ntotal,0.5,0.5,0\n")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(read_targets(file)) == 4


@pytest.mark.filterwarnings("ignore:.*sums up")
def test_adding_a_target_changes_no_other(tmp_path):
    (file := tmp_path / "t.csv").write_text(
        "Name;x;y;z;roll;pitch;yaw\na;0,1;0;0;0;0;1\nb;0,3;0;0;0;0;1\nTotal;0,4;0;0\n"
    )
    before = read_targets(file)
    file.write_text(with_targets(file, [Target("=c", geometry.make_pose((0.5, 0, 0)))]))
    *old, new = read_targets(file)
    assert targets_csv(old) == targets_csv(before) and (new.label, new.pose[0]) == ("=c", 0.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(30)),
            "aliases expand",
        ),
        ("a0: &a0 []\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(999)), "aliases expand"),
        ("a: &a [*a]", "no anchor"),
        ("a: " + "[" * 10**5, "nesting"),
        ("[1]: 2", "as a key"),
        ("a: 1\n---\nb: 2", "not a YAML mapping"),
    ],
    ids=range(6),
)
def test_yaml_that_would_not_fit_in_memory_is_refused(tmp_path, content, message):
    (tmp_path / "a.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        read_yaml(tmp_path / "a.yaml")


def test_a_few_aliases_serve(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &red {hue: [1, 9], at: no}\nb: *red\nc: {<<: *red, at: 007}")
    red = {"hue": ["1", "9"], "at": "no"}
    assert read_yaml(tmp_path / "a.yaml") == {"a": red, "b": red, "c": red | {"at": "007"}}


def test_accents_work_in_an_ascii_locale(tmp_path, reaches, monkeypatch):
    (tmp_path / "t.csv").write_text(re.sub("horizontal|vertical", r"\g<0>é", targets_csv(reaches[0].targets)), "utf-8")
    (tmp_path / "ü.csv").write_text(track_csv(reaches[64].track))
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    command = [
        sys.executable,
        "-c",
        "import sys, robonaut_predict.cli.main as m; sys.exit(m.main())",
        "intent",
        "predict",
    ]
    command += ["default", "ü.csv", "--targets", "t.csv"]
    assert f"{reaches[64].label}é" in subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    assert json.loads(subprocess.check_output([*command, "--json"], cwd=tmp_path).splitlines()[0])["source"] == "ü.csv"
