"""Bags as labs have them: other types of message, wrong clocks, two arms, and recorders that were killed."""

import json
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import bags
import cv2
import numpy as np
import pictures
import pytest
from bags import make
from hypothesis import given
from hypothesis import strategies as st
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore

from robonaut_predict.core import geometry
from robonaut_predict.core.errors import InputError
from robonaut_predict.core.identities import Unlabelled
from robonaut_predict.core.options import WorldSettings
from robonaut_predict.core.targets import Target, TargetKind
from robonaut_predict.core.world import World
from robonaut_predict.io.bags import Bag, typestore
from robonaut_predict.io.images import from_message, read_image
from robonaut_predict.io.intent_model import save_intent_model
from robonaut_predict.io.messages import deliver
from robonaut_predict.io.runs import read_runs
from robonaut_predict.io.skill_model import save_skill
from robonaut_predict.io.targets import targets_csv
from robonaut_predict.sim.operator import HANDRAILS, simulate_shift


@pytest.fixture
def predict(cli, tmp_path, models):
    """Gives the status, the alarms and stderr."""
    save_intent_model(tmp_path / "model.yaml", models())

    def run(bag, *options, model=tmp_path / "model.yaml"):
        status, out, error = cli("intent", "predict", model, bag, "--json", *options)
        return (
            status,
            [(e["event"], e["target"], round(e["time"] % 1000, 3)) for e in map(json.loads, out.splitlines())],
            error,
        )

    return run


@pytest.fixture
def track(reaches):
    return reaches[64].track


@pytest.fixture
def plain(predict, tmp_path, track):
    status, alarms, error = predict(bags.write(tmp_path / "plain", bags.of_track(track)))
    assert status == 0 and alarms and not error
    return alarms


def covariant(values):
    return make("geometry_msgs/PoseWithCovariance", bags.pose(values), np.zeros(36))


def odometry(t, values):
    still = make("geometry_msgs/Twist", *[make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
    twist = make("geometry_msgs/TwistWithCovariance", still, np.zeros(36))
    return make("nav_msgs/Odometry", bags.header(t), "tool0", covariant(values), twist)


POSES = [
    odometry,
    lambda t, values: make("geometry_msgs/PoseWithCovarianceStamped", bags.header(t), covariant(values)),
    lambda t, values: bags.tf(t, ("world", "a_tool", values)).transforms[0],
]


@pytest.mark.parametrize("storage", ["ros1", "mcap"])
@pytest.mark.parametrize("message", POSES)
def test_each_type_of_pose_gives_the_same_alarms(tmp_path, predict, plain, track, message, storage):
    messages = [("/tool", t, message(t, pose)) for t, pose in zip(track.times, track.poses)]
    assert predict(bags.write(tmp_path / "a.bag", messages, storage)) == (0, plain, "")


def test_a_bases_odometry_is_no_rival_and_a_wrong_type_is_named(tmp_path, predict, plain, track):
    others = [("/odom", 0, odometry(0, track.poses[0])), ("/speed", 0, make("std_msgs/Float64", 1.0))]
    bag = bags.write(tmp_path / "bag", [*others, *bags.of_track(track, "/tcp")])
    assert predict(bag) == (0, plain, "")
    assert "/speed has the wrong type: it is a std_msgs/msg/Float64" in predict(bag, "--pose-topic", "speed")[2]


def detection(name, group, values, in_box=False):
    origin = geometry.IDENTITY
    hypothesis = make("vision_msgs/ObjectHypothesis", group, 0.9)
    result = make("vision_msgs/ObjectHypothesisWithPose", hypothesis, covariant(origin if in_box else values))
    box = make(
        "vision_msgs/BoundingBox3D", bags.pose(values if in_box else origin), make("geometry_msgs/Vector3", 1, 1, 1)
    )
    return make("vision_msgs/Detection3D", bags.header(0), [result], box, name)


def marker(ns, number, values, store=None, **fields):
    """With zeros in the fields that its distribution has besides."""
    store = store or typestore()

    def blank(name):
        kinds = dict(store.fielddefs[name][1])
        return store.types[name](
            *(
                blank(of) if kind.name == "NAME" else ("" if of[0] == "string" else 0) if kind.name == "BASE"
                else [] if of[0][0].name == "NAME" else np.zeros(0, np.uint8)
                for kind, of in kinds.values()
            )
        )  # fmt: skip

    made = blank("visualization_msgs/msg/Marker")
    made.header.frame_id = "world"
    vars(made).update({"ns": ns, "id": number, "type": 1, "pose": bags.pose(values)} | fields)
    return made


def markers(*each):
    return make("visualization_msgs/MarkerArray", list(each))


TARGETS = {
    "detections by id": lambda: make(
        "vision_msgs/Detection3DArray", bags.header(0), [detection(t.label, "rail", t.pose) for t in HANDRAILS]
    ),
    "detections by class": lambda: make(
        "vision_msgs/Detection3DArray", bags.header(0), [detection("7", t.label, t.pose, True) for t in HANDRAILS]
    ),
    "markers": lambda: markers(*(marker(t.label, 0, t.pose) for t in HANDRAILS), marker("text", 0, np.ones(7), type=9)),
    "poses": lambda: make("geometry_msgs/PoseArray", bags.header(0), [bags.pose(t.pose) for t in HANDRAILS]),
}


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
@pytest.mark.parametrize("kind", TARGETS)
def test_each_type_of_targets_gives_the_files_alarms(tmp_path, predict, track, kind, storage):
    (tmp_path / "targets.csv").write_text(targets_csv(HANDRAILS))
    bag = bags.write(tmp_path / "bag", [("/seen", 0, TARGETS[kind]()), *bags.of_track(track)], storage)
    if storage == "sqlite3":  # as Humble writes it
        with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
            database.execute("DELETE FROM message_definitions")
    wanted = predict(bag, "--targets", tmp_path / "targets.csv", model="default")[1]
    numbered = {
        target.label: f"object_{i + 1}" if kind == "poses" else target.label for i, target in enumerate(HANDRAILS)
    }
    assert wanted and predict(bag, model="default")[:2] == (0, [(e, numbered[label], t) for e, label, t in wanted])


def test_the_markers_of_ros_1_are_read_by_their_own_definition(tmp_path):
    old, kind = get_typestore(Stores.ROS1_NOETIC), "visualization_msgs/msg/MarkerArray"
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        raw = old.serialize_ros1(old.types[kind]([marker("mug", 2, HANDRAILS[0].pose, old)]), kind)
        writer.write(writer.add_connection("/targets", kind, typestore=old), 1, raw)
    with Bag(tmp_path / "a.bag") as bag:
        raw = next(bag.messages(["/targets"]))[2]
        assert deliver(world := World(WorldSettings(fixed_frame="world")), kind, raw, 1, bag.decode) == ["mug_2"]
    assert world.targets.poses["mug_2"] == pytest.approx(HANDRAILS[0].pose)


def test_markers_come_and_go():
    world, here = World(WorldSettings(fixed_frame="world")), geometry.make_pose((1, 0, 0))

    def show(*each):
        deliver(world, "visualization_msgs/msg/MarkerArray", b"\0\1", 0, lambda *_: markers(*each))
        return sorted(world.targets.poses)

    assert show(marker("cup", 0, here), marker("cup", 1, here), marker("", 0, here, text="mug")) == [
        "cup",
        "cup_1",
        "mug",
    ]
    assert show(marker("cup", 1, here, action=2), marker("path", 0, here, type=4)) == ["cup", "mug"]
    assert show(marker("", 0, here, action=3), marker("cup", 0, here)) == ["cup"]


@given(st.integers(0, 10**6), st.sampled_from(["", "mug"]))
def test_twins_keep_their_labels_in_any_order_and_while_some_are_hidden(seed, group):
    rng, world = np.random.default_rng(seed), World(WorldSettings(fixed_frame="world"))
    poses, labels = np.array([geometry.make_pose((0.3 + 0.06 * i, 0, 0)) for i in range(5)]), None
    for shown in (5, *rng.integers(1, 6, 8)):
        seen = poses[rng.permutation(5)[:shown]] + np.append(rng.normal(0, 0.003, 3), [0] * 4)
        world.named_poses("world", {Unlabelled(group, row): pose for row, pose in enumerate(seen)}, listed_at=0.0)
        now = sorted(world.targets.poses, key=lambda label: world.targets.poses[label][0])
        assert len(now) == 5 and now == (labels := labels or now)


def test_an_object_that_is_no_longer_listed_stays_as_long_as_it_had_been_there():
    world = World(WorldSettings(fixed_frame="world"))
    mug, ghost = (geometry.make_pose((x, 0, 0)) for x in (0.3, 0.6))
    there = {}
    for tick in range(100):
        seen = {f"new id {tick}": mug} if tick <= 40 else {}
        world.named_poses("", seen | ({"ghost": ghost} if tick == 3 else {}), listed_at=tick / 10)
        there |= dict.fromkeys(world.targets.poses, tick / 10)
    assert there == {"new id 0": pytest.approx(8, abs=0.11), "ghost": pytest.approx(0.8, abs=0.11)}


def test_a_nameless_object_is_the_listed_target_near_it_but_never_a_place():
    at = [geometry.make_pose((x, 0, 0)) for x in (0.3, 0.33, 0.6, 0.9)]
    listed = [Target("mug", at[0]), Target("bin", at[2], kind=TargetKind.PLACE)]
    world = World(WorldSettings(fixed_frame="world"), listed)
    assert world.named_poses("", {Unlabelled("", i): at[i] for i in (1, 2, 3)}, listed_at=0.0) == [
        "mug",
        "object_1",
        "object_2",
    ]


@pytest.mark.parametrize(
    ("message", "options"),
    [
        (lambda closed: make("std_msgs/Bool", closed), []),
        (lambda closed: make("std_msgs/Bool", not closed), ["--gripper-open", "1", "--gripper-closed", "0"]),
        (lambda closed: make("std_msgs/Bool", not closed), []),
        (lambda closed: make("std_msgs/Float32", 0.01 if closed else 0.04), []),
        (lambda closed: make("std_msgs/UInt8", 150 * closed), ["--gripper-open", "0", "--gripper-closed", "200"]),
    ],
)
def test_a_gripper_of_plain_values_counts_as_a_joint_does(tmp_path, predict, message, options):
    shift = simulate_shift(60, 1, delayed=False)[0]

    def bag(name, gripper):
        rows = zip(shift.times, shift.poses, (shift.gripper < 0.8).tolist())
        pairs = (
            (("/gripper", t, gripper(t, shut)), ("/ee_pose", t, bags.pose_stamped(t, pose))) for t, pose, shut in rows
        )
        return bags.write(tmp_path / name, [each for pair in pairs for each in pair])

    wanted = predict(bag("joint", lambda t, closed: bags.joint(t, 0.01 if closed else 0.04)))
    assert len(wanted[1]) > 3 and predict(bag("plain", lambda _, closed: message(closed)), *options)[:2] == wanted[:2]


CLOCKS = {
    "do not advance": lambda t: 5 + 0 * t,
    "wrong unit": lambda t: t / 1000,
    "wrong unit of time": lambda t: t * 1000,
    "with a wrong unit": lambda t: t // 1 + t % 1 / 1000,
    "jump": lambda t: t // 1 + t % 4.295,
}


@pytest.mark.parametrize("in_tf", [False, True])
@pytest.mark.parametrize("fault", CLOCKS)
def test_wrong_stamps_give_way_to_the_times_of_receipt(tmp_path, predict, plain, track, fault, in_tf):
    rows = zip(track.times, CLOCKS[fault](track.times), track.poses)
    messages = [
        ("/tf", t, bags.tf(s, ("world", "tool", p))) if in_tf else ("/p", t, bags.pose_stamped(s, p))
        for t, s, p in rows
    ]
    options = ["--ee-frame", "tool", "--fixed-frame", "world"] * in_tf
    status, alarms, error = predict(bags.write(tmp_path / "bag", messages), *options)
    assert (status, alarms) == (0, plain) and fault in error and "times of receipt" in error


@pytest.mark.parametrize("topics", [("/left/tf", "/right/tf"), ("/tf", "/tf")])
def test_two_arms_are_not_merged(tmp_path, predict, plain, track, topics):
    messages = [
        (topic, t, bags.tf(t, ("world", "tool", pose)))
        for t, own in zip(track.times, track.poses)
        for topic, pose in zip(topics, (own, geometry.make_pose((0, 1, 1))))
    ]
    tag = [("/camera/tf", 0, bags.tf(0, ("world", "tag", track.poses[0])))]
    arguments = bags.write(tmp_path / "bag", tag + messages), "--ee-frame", "tool", "--fixed-frame", "world"
    status, _, error = predict(*arguments)
    assert (
        status == 2
        and ("alternates" if "/tf" in topics else "choose among /left/tf, /right/tf with --tf-topic") in error
    )
    assert "/tf" in topics or predict(*arguments, "--tf-topic", "left/tf") == (0, plain, "")


def test_a_killed_sqlite_recorder_loses_nothing(tmp_path, predict, plain, track):
    file, killed = next(bags.write(tmp_path / "bag", bags.of_track(track), "sqlite3").glob("*.db3")), tmp_path / "a #1?"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 10").fetchall()
        database.executescript(
            "DELETE FROM messages WHERE id > 10; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0"
        )
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(file.parent, killed)
    (killed / "metadata.yaml").write_text("")
    before = {path: path.read_bytes() for path in killed.iterdir()}
    assert predict(killed) == (0, plain, "") and before == {path: path.read_bytes() for path in killed.iterdir()}
    shutil.copy(file.parent / "metadata.yaml", killed)
    next(killed.glob("*-wal")).unlink()
    assert f"holds 10 of the {len(rows) + 10} messages" in predict(killed)[2]


def test_a_killed_mcap_recorder_gives_its_whole_chunks(tmp_path, predict, plain, track):
    late = [("/image", 100 + i, bags.image(0, np.zeros((700, 700, 3), np.uint8))) for i in range(3)]
    file = next(bags.write(tmp_path / "bag", [*bags.of_track(track), *late]).glob("*.mcap"))
    (file.parent / "metadata.yaml").unlink()
    (file.parent / "bag_1.mcap").touch()
    file.write_bytes(file.read_bytes()[:-500_000])
    status, alarms, error = predict(file.parent)
    assert (status, alarms) == (0, plain) and "was not closed" in error and "mcap recover" in error


def test_a_missing_or_empty_part_is_named(tmp_path, predict, plain):
    next((bag := tmp_path / "plain").glob("*.mcap")).rename(bag / "run_0.mcap")
    (bag / "metadata.yaml").unlink()
    (bag / "run_2.mcap").touch()
    status, alarms, error = predict(bag)
    assert (status, alarms) == (0, plain) and "run_2.mcap is empty" in error and "missing between run_0" in error


@pytest.mark.parametrize("metadata", [True, False])
def test_stray_files_do_no_harm(tmp_path, predict, plain, metadata):
    file = next((bag := tmp_path / "plain").glob("*.mcap"))
    shutil.copy(file, bag / "plain (copy).mcap")
    for name in (f"._{file.name}", "notes.txt", ".DS_Store"):
        (bag / name).write_text("junk")
    if not metadata:
        (bag / "metadata.yaml").unlink()
    status, alarms, error = predict(bag)
    assert (status, alarms) == (0, plain) and "passed over" in error and "(copy)" in error


PICTURE = pictures.picture((100, 260))


def raw(pixels, encoding, order="<"):
    rows = np.pad(
        pixels.astype(pixels.dtype.newbyteorder(order)).reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, 3))
    )
    size = dict(zip(("height", "width"), pixels.shape))
    return SimpleNamespace(
        encoding=encoding, is_bigendian=order == ">", step=rows.shape[1], data=rows.tobytes(), **size
    )


def packed(pixels, form):
    return SimpleNamespace(format=form, data=cv2.imencode(".png", pixels)[1].tobytes())


MOSAIC = np.take_along_axis(PICTURE, 2 - (np.indices(PICTURE.shape[:2]) % 2).sum(0)[..., None], 2)[..., 0]
WIDE = PICTURE.astype(np.uint16)
IMAGES = [
    raw(WIDE[..., ::-1] * 257, "rgb16"),
    raw(WIDE << 8, "bgr16", ">"),
    raw(WIDE << 4, "16UC3"),
    raw(MOSAIC.astype(np.uint16) << 2, "bayer_rggb16"),
    packed(PICTURE, "png"),
    packed(PICTURE, "rgb8; png compressed bgr8"),
    packed(PICTURE[..., ::-1], "rgb8; png compressed rgb8"),
    packed(PICTURE[..., ::-1], "rgb8; png compressed"),
    packed(WIDE << 4, "rgb16; png compressed bgr16"),
    packed(MOSAIC, "bayer_rggb8; png compressed "),
]


@pytest.mark.parametrize("message", IMAGES, ids=lambda message: vars(message).get("format") or message.encoding)
def test_every_encoding_gives_the_same_picture(message):
    assert np.abs(from_message(message).astype(int) - PICTURE).mean() < 3


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (SimpleNamespace(format="h264", data=b"\0\0\0\1gB"), "codec is 'h264'"),
        (packed(MOSAIC, "16UC1; compressedDepth png"), "depth or mono"),
        (raw(MOSAIC.astype(np.float32), "32FC1"), "depth or mono"),
        (raw(PICTURE, "hsv8"), "encoding is 'hsv8'"),
    ],
)
def test_what_cannot_be_decoded_is_named(message, cause):
    with pytest.raises(InputError, match=cause):
        from_message(message)


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [9500, 20000])
def test_a_small_file_of_huge_dimensions_is_refused_undecoded(tmp_path, side):
    from PIL import Image

    Image.new("1", (side, side)).save(tmp_path / "huge.png")
    with pytest.raises(InputError, match="over the limit of 80 million pixels"):
        read_image(tmp_path / "huge.png")


def test_depth_is_passed_over_in_bags_and_folders(tmp_path, cli, skill):
    images, depth = pictures.images(5), np.full(PICTURE.shape[:2], 900, np.uint16)
    deep = make(
        "sensor_msgs/Image", bags.header(0), *depth.shape, "16UC1", 0, 2 * depth.shape[1], depth.view(np.uint8).ravel()
    )
    bags.write(
        tmp_path / "bag", [("/depth/image", 0, deep), *(("/rgb", t, bags.image(t, x)) for t, x in enumerate(images))]
    )
    (folder := tmp_path / "run").mkdir()
    for i, image in enumerate(images):
        for name, pixels in (("a", depth), ("b", image), ("depth_colours", image[::-1])):
            cv2.imwrite(str(folder / f"{i}_{name}.png"), pixels)
    for path in (tmp_path / "bag", folder):
        assert np.array_equal(read_runs(path)[0].images, images)
    for i in range(len(images)):
        shutil.copy(folder / f"{i}_b.png", folder / f"{i}_side.png")
    with pytest.raises(InputError, match="two series of colour images"):
        read_runs(folder)
    save_skill(tmp_path / "cube.yaml", skill)
    status, _, error = cli(
        "skill", "check", tmp_path / "cube.yaml", bags.write(tmp_path / "deep", [("/image", 0, deep)])
    )
    assert status == 2 and "/image is depth or mono" in error
