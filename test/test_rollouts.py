"""Videos, folders of many frames and bags without events: their episodes, and the frames chosen from each."""

import itertools
import os
import struct
import tracemalloc
from pathlib import Path

import bags
import cv2
import film
import numpy as np
import pytest
from film import AWAY, BOWL, FLOOR, HOME, START, attempt, cube_at, reset

from robonaut_predict.core.errors import InputError
from robonaut_predict.io.files import natural_order
from robonaut_predict.io.runs import RunWriter, read_runs
from robonaut_predict.skill.footage.episodes import Conditions, find_episodes
from robonaut_predict.skill.footage.frames import MAX_FRAMES, Frame
from robonaut_predict.skill.learning.pictures import pictures_of
from robonaut_predict.skill.runs import MAX_LEARNED, Keyframe, RunInfo

GOOD, BAD = film.frames(attempt(BOWL)), film.frames(attempt(FLOOR))
KNOWN = Conditions(film.at_start, film.at_goal)


def episodes(images, rate=10, conditions=None, count=None):
    """Each episode's keyframes."""

    def read(sampler):
        return (Frame(i, i / rate, image) for i, image in enumerate(images) if sampler.wants(i, i / rate))

    count = len(images) if count is None else count
    return [found.keyframes for found in find_episodes(read, count, None, conditions or Conditions())]


def endings(found):
    places = {"bowl": BOWL, "floor": FLOOR, "start": START}
    return [next((name for name in places if cube_at(frames[-1].image, places[name])), "") for frames in found]


def dimmed(image, gain):
    return cv2.convertScaleAbs(image, alpha=gain)


def folder(path, images, name=str):
    path.mkdir()
    for i, image in enumerate(images):
        cv2.imwrite(str(path / f"{name(i)}.bmp"), image)
    return path


def bag(path, images, times):
    return bags.write(path, [("/image", t, bags.image(t, image)) for t, image in zip(times, images)])


def same(a, b):
    return a.source == b.source and np.array_equal(a.images, b.images)


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.Avi", "a.mkv", "a.webm"])
def test_a_video_is_a_run_and_a_part_of_one_is_refused(tmp_path, capfd, name):
    path = film.video(tmp_path / name, GOOD)
    capfd.readouterr()
    (run,) = read_runs(path)
    assert run.source == str(path) and len(run.images) == 16 and capfd.readouterr().err == ""
    assert film.at_start(run.images[0]) and film.at_goal(run.images[-1])
    assert [run.keyframes[0].stamp, run.keyframes[-1].stamp] == pytest.approx([0, 5.9])
    whole = path.read_bytes()
    for share in (0.1, 0.5, 0.97):
        kept = whole[: int(share * len(whole))]
        for content in (kept, kept.ljust(len(whole), b"\0"))[: 1 + (share < 0.9)]:
            path.write_bytes(content)
            with pytest.raises(InputError, match=f"{name}: .*(cut short|damaged)"):
                read_runs(path)


def test_a_video_that_was_trimmed_without_coding_it_again_is_whole(tmp_path):
    content = bytearray(film.video(tmp_path / "a.mp4", GOOD).read_bytes())
    ticks, edit = struct.unpack_from(">I", content, content.rindex(b"mdhd") + 16)[0], content.rindex(b"elst") + 12
    struct.pack_into(">II", content, edit, 5500, ticks // 2)  # 5.5 s, from 0.5 s on
    struct.pack_into(">I", content, content.rindex(b"tkhd") + 24, 5500)
    (tmp_path / "a.mp4").write_bytes(content)
    assert read_runs(tmp_path / "a.mp4")[0].keyframes[-1].stamp == pytest.approx(5.4)


def test_a_matroska_file_whose_recorder_was_killed_is_refused(tmp_path):
    content = bytearray(film.video(tmp_path / "a.mkv", GOOD).read_bytes())
    at = content.index(b"\x18\x53\x80\x67") + 4
    content[at : at + 8] = b"\x01" + 7 * b"\xff"  # the length is not known yet
    (tmp_path / "a.mkv").write_bytes(content)
    assert len(read_runs(tmp_path / "a.mkv")) == 1
    (tmp_path / "a.mkv").write_bytes(content[: len(content) * 9 // 10])
    with pytest.raises(InputError, match="cut short"):
        read_runs(tmp_path / "a.mkv")


def test_what_is_no_video_is_refused(tmp_path):
    real = film.video(tmp_path / "real.avi", GOOD)
    for content, cause in [
        (b"", "is empty"),
        (b"ffconcat version 1.0\nfile real.avi\n", "is no MP4"),
        (real.read_bytes().replace(b"MJPG", b"QQQQ"), "codec"),
    ]:
        (tmp_path / "bad.avi").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            read_runs(tmp_path / "bad.avi")
    with pytest.raises(InputError, match="every frame is blank"):
        read_runs(film.video(tmp_path / "black.mp4", [0 * image for image in GOOD]))
    with pytest.raises(InputError, match="over the limit"):
        episodes([], count=MAX_FRAMES + 1)


@pytest.mark.parametrize("name", ["%03d.mp4", "concat:a.mp4", "a.mp4:1-5.mp4", os.fsdecode(b"\xff.mp4")], ids=ascii)
def test_any_name_is_only_a_files_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    film.video(tmp_path / "good.mp4", GOOD).rename(name)
    film.video(tmp_path / "a.mp4", BAD)
    assert film.at_goal(read_runs(name)[0].images[-1])


def test_the_choice_is_much_the_same_at_any_rate():
    chosen = []
    for rate in (10, 30, 120):
        (frames,) = episodes(film.frames(attempt(BOWL), rate), rate)
        chosen.append(times := np.array([frame.time for frame in frames]))
        assert len(frames) == 16 and (times[0], times[-1]) == pytest.approx((0, 5.9))
        assert 0.6 < times[1] < 1.5 and cube_at(frames[1].image, START)
        assert np.abs(times - 2.1).min() < 0.11  # the rest at the grasp
    assert all(np.abs(a[:, None] - b).min(axis=1).max() < 0.35 for a, b in itertools.permutations(chosen, 2))


def test_a_long_wait_uses_up_no_frames_and_a_brief_fall_is_seen():
    above = (BOWL[0], 140)
    script = [*attempt(BOWL)[:5], (30, above, above, AWAY), (0.2, above, BOWL, AWAY), (0.5, above, BOWL, AWAY)]
    (frames,) = episodes(film.frames([*script, (1, HOME, BOWL, AWAY)]))
    assert sum(3.2 < frame.time < 33.15 for frame in frames) == 1
    assert any(33.25 < frame.time < 33.85 for frame in frames)


def test_black_and_fading_ends_are_passed_over_but_dim_light_is_not():
    fade = np.r_[0, 0, 0, np.linspace(0, 1, 8)]
    images = [dimmed(GOOD[0], gain) for gain in fade] + GOOD + [dimmed(GOOD[-1], gain) for gain in fade[::-1]]
    (frames,) = episodes(images)
    assert min(frame.image.mean() for frame in frames) > 0.7 * GOOD[0].mean()
    (frames,) = episodes(GOOD[:30] + [dimmed(image, 0.4) for image in GOOD[30:]])
    assert frames[-1].number == len(GOOD) - 1


def covered(image):
    return cv2.rectangle(image.copy(), (60, 60), (160, 180), (120, 170, 240), -1)


DISTURBANCES = {
    "flicker": lambda images: [dimmed(image, 1.3 if i % 2 else 0.7) for i, image in enumerate(images[:6])] + images[6:],
    "dropped": lambda images: images[2:],
    "black": lambda images: [0 * images[0], *images[1:]],
    "corrupt": lambda images: [images[0][::-1].copy(), *images[1:]],
    "hand": lambda images: [*map(covered, images[:1]), *images[1:]],
    "slow hand": lambda images: [*map(covered, images[:6]), *images[6:]],
    "bump": lambda images: [np.roll(image, (4, 7), (0, 1)) for image in images],
}


@pytest.mark.parametrize("kind", DISTURBANCES)
def test_a_disturbance_is_no_cut(kind):
    for at, conditions in itertools.product((3, 12, 19, 27, 42, 51), (None, KNOWN)):
        (frames,) = episodes(GOOD[:at] + DISTURBANCES[kind](GOOD[at:]), conditions=conditions)
        assert frames[0].number == 0 and frames[-1].time > 5.6


@pytest.mark.parametrize("seed", range(3))
def test_joined_episodes_are_told_apart(seed):
    rng = np.random.default_rng(seed)
    names, rate = rng.choice(["bowl", "floor"], 4).tolist(), (10, 25, 60)[seed]
    scripts = [attempt(BOWL if name == "bowl" else FLOOR)[: rng.choice([6, 8])] for name in names]
    assert endings(episodes([image for script in scripts for image in film.frames(script, rate)], rate)) == names


@pytest.mark.parametrize(("rate", "seconds"), [(10, 0.5), (10, 2), (30, 1)])
def test_a_dissolve_is_a_cut(rate, seconds):
    bad, good = (film.frames(attempt(end), rate) for end in (FLOOR, BOWL))
    blends = [cv2.addWeighted(bad[-1], 1 - t, good[0], t, 0) for t in np.linspace(0, 1, int(rate * seconds))]
    found = episodes(bad + blends + good, rate)
    assert endings(found) == ["floor", "bowl"] and film.at_start(found[1][0].image)


def test_a_part_that_jumps_back_to_another_place_is_a_cut():
    second = film.frames(attempt(BOWL, start=(130, 220)))
    assert endings(episodes(BAD + second)) == ["floor", "bowl"]


def test_the_model_finds_a_cut_that_is_no_larger_than_a_step():
    slow = [film.frames(attempt(end)[:7], 5) for end in (BOWL, FLOOR)]
    assert endings(episodes(slow[0] + slow[1], 5, KNOWN)) == ["bowl", "floor"]


def test_lost_frames_are_no_cut():
    images = film.frames(attempt(BOWL), 60)
    kept = [Frame(i, i / 60, image) for i, image in enumerate(images) if not 140 < i < 175]
    assert [found.span for found in find_episodes(lambda _: kept, len(images), None, Conditions())] == [None]


def test_what_falls_at_the_very_end_belongs_to_the_episode():
    assert endings(episodes(GOOD + BAD[-8:])) == ["floor"]
    (frames,) = episodes(GOOD + [covered(image) for image in GOOD[-8:]])
    assert frames[-1].number == len(GOOD) + 7


@pytest.mark.parametrize(("rate", "at_goal", "pause"), [(10, film.at_goal, 0), (30, film.at_goal, 0.45), (15, None, 0)])
def test_a_reset_ends_an_episode_and_is_no_part_of_it(rate, at_goal, pause):
    script, asked = [(0, HOME, START, AWAY), (3, HOME, START, AWAY)], []
    for end in (FLOOR, BOWL, FLOOR, BOWL):
        script += attempt(end) + reset(end, pause)
    images = film.frames([*script, (3, HOME, START, AWAY)], rate)
    found = episodes(images, rate, Conditions(lambda image: asked.append(1) or film.at_start(image), at_goal))
    assert endings(found) == ["floor", "bowl"] * 2 and len(asked) <= 8 * 4
    assert all(film.at_start(frames[0].image) for frames in found)


def test_resets_are_found_beside_a_flickering_screen_and_at_the_very_end():
    images = film.frames(attempt(FLOOR) + reset(FLOOR) + attempt(BOWL) + reset(BOWL))
    for image, level in zip(images, itertools.cycle((80, 130, 180, 230))):
        image[10:22, 200:215] = level
    assert endings(episodes(images, conditions=KNOWN)) == ["floor", "bowl"]


def test_a_stop_at_the_grasp_is_no_new_start_even_if_the_model_takes_it_for_one():
    assert endings(episodes(GOOD, conditions=Conditions(lambda image: cube_at(image, START)))) == ["bowl"]


def test_a_retry_stays_in_its_episode_and_an_attempt_that_moved_nothing_is_one():
    missed, near = attempt(BOWL)[:4], (140, 180)
    retry = [*missed, (0.5, near, START, AWAY), (0.6, near, START, AWAY), *attempt(BOWL)[2:]]
    assert endings(episodes(film.frames(retry), conditions=KNOWN)) == ["bowl"]
    twice = [*missed, (1, HOME, START, AWAY), *attempt(BOWL)]
    assert endings(episodes(film.frames(twice), conditions=KNOWN)) == ["start", "bowl"]


def test_a_goal_that_is_undone_is_not_the_ending():
    knocked = [(0.8, BOWL, BOWL, AWAY), (0.5, FLOOR, FLOOR, AWAY), (0.8, HOME, FLOOR, AWAY), (1, HOME, FLOOR, AWAY)]
    script = attempt(BOWL) + knocked + reset(FLOOR) + attempt(BOWL)
    assert endings(episodes(film.frames(script), conditions=KNOWN)) == ["floor", "bowl"]


def test_idle_footage_alone_is_one_run():
    (frames,) = episodes(GOOD[:5] * 8, conditions=KNOWN)
    assert [frame.number for frame in frames] == [0, 39]


@pytest.mark.parametrize("kind", ["video", "folder", "bag"])
def test_an_episodes_name_gives_it_again_without_the_model(tmp_path, kind):
    rate = 60 if kind == "video" else 10
    images = film.frames(attempt(FLOOR) + reset(FLOOR) + attempt(BOWL) + reset(BOWL) + attempt(BOWL)[:2], rate)
    path = {
        "video": lambda: film.video(tmp_path / "a.mp4", images, rate),
        "folder": lambda: folder(tmp_path / "a", images),
        "bag": lambda: bag(tmp_path / "a", images, np.arange(len(images)) / rate),
    }[kind]()
    runs = read_runs(path, at_start=film.at_start, at_goal=film.at_goal)
    assert [film.at_goal(run.images[-1]) for run in runs] == [False, True]
    assert all(same(run, *read_runs(run.source)) for run in runs)
    for part, cause in (("2", "first and last frame"), ("9-3", "FIRST-LAST"), ("5-9999", f"0-{len(images) - 1}")):
        with pytest.raises(InputError, match=cause):
            read_runs(f"{path}:{part}")


def test_pauses_split_a_bag_whose_keyframes_keep_their_poses(tmp_path):
    messages = []
    for start, images in ((0, BAD), (20, GOOD[:6] * 2), (40, GOOD), (60, GOOD[:6])):
        for i, image in enumerate(images):
            t = start + i / 10
            messages += [
                ("/image", t, bags.image(t, image)),
                ("/ee_pose", t, bags.pose_stamped(t, [t / 100, 0, 1, 0, 0, 0, 1])),
            ]
    runs = read_runs(path := bags.write(tmp_path / "bag", messages))
    assert [run.source for run in runs] == [f"{path}:0-59", f"{path}:72-131"]
    for keyframe in (*runs[0].keyframes, *runs[1].keyframes):
        assert keyframe.pose[0] == pytest.approx((keyframe.stamp - bags.EPOCH) / 100, abs=1e-4)


def test_a_camera_that_froze_gives_no_last_image(tmp_path):
    (run,) = read_runs(bag(tmp_path / "bag", GOOD[:30] + [GOOD[29]] * 20, np.arange(50) / 10))
    assert run.images[-1] is None and "same as before" in run.missing[len(run.images) - 1]


def test_a_run_of_a_bag_with_events_is_found_by_its_id(tmp_path):
    messages = []
    for t, (name, image) in enumerate([("a", BAD[-1]), ("b:1", GOOD[-1])]):
        messages.append(("/image", t, bags.image(t, image)))
        for kind in range(3):
            event = bags.make("robonaut_predict/KeyframeEvent", bags.header(t), kind, "cube", "", name)
            messages.append(("/keyframe_events", t + 0.01 * (kind + 1), event))
    runs = read_runs(path := bags.write(tmp_path / "bag", messages))
    assert len(runs) == 2 and all(same(run, *read_runs(run.source)) for run in runs)
    with pytest.raises(InputError, match="has no run 'c'; its runs are a, b:1"):
        read_runs(f"{path}:c")


def test_a_lone_unreadable_frame_is_passed_over_unless_it_is_the_last(tmp_path):
    path = folder(tmp_path / "frames", GOOD)
    (path / "30.bmp").write_bytes(b"BM")
    assert [run.source for run in read_runs(path)] == [str(path)]
    (path / "59.bmp").write_bytes(b"BM")
    with pytest.raises(InputError, match=r"59\.bmp: the image cannot be decoded"):
        read_runs(path)


def test_few_images_are_all_keyframes(tmp_path):
    images = GOOD[::5] + BAD[::5]
    assert np.array_equal(read_runs(folder(tmp_path / "few", images))[0].images, images)
    runs = read_runs(bag(tmp_path / "bag", images, np.r_[0:12, 40:52].tolist()))
    assert np.array_equal([run.images for run in runs], [GOOD[::5], BAD[::5]])


@pytest.mark.parametrize("name", [lambda t: round(t, 1), lambda t: f"frame_{bags.EPOCH * 1000 + round(t * 1000)}"])
def test_a_folder_named_by_time_is_split_at_its_pauses(tmp_path, name):
    path = folder(tmp_path / "frames", BAD[:19] + GOOD[15:], lambda i: name(8 + i / 10 + 9 * (i >= 19)))
    assert [run.source for run in read_runs(path)] == [f"{path}:0-18", f"{path}:19-63"]


@pytest.mark.parametrize(
    "names",
    [
        "9.05 9.5 9.95 10 10.1 10.15",
        "frame_1699999999.25 frame_1699999999.5 frame_1700000000.0",
        "1699999999.000000001 1699999999.000000002",
        "take1.2 take1.9 take1.10 take1.11",
        "a2 a2_1 A10",
    ],
)
def test_names_sort_by_their_value(names):
    paths = [Path(f"{name}.png") for name in names.split()]
    assert natural_order(reversed(paths)) == paths


def test_memory_does_not_grow_with_the_footage():
    def peak(count):
        swinging = itertools.cycle(GOOD[22:36] + GOOD[36:22:-1])
        tracemalloc.start()
        (frames,) = episodes((image.copy() for image in itertools.islice(swinging, count)), count=count)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert frames[-1].number == count - 1
        return most

    assert peak(600) < 1.2 * peak(150)


def test_real_videos_are_one_episode_each_also_when_joined(data, tmp_path):
    paths, images, spans = sorted(data.glob("skill/lid_on_pot/videos/*.mp4"))[:6], [], []
    for path in paths:
        assert [run.source for run in read_runs(path)] == [str(path)]
        capture, first = cv2.VideoCapture(str(path)), len(images)
        while (image := capture.read()[1]) is not None:
            images.append(cv2.resize(image, (240, 240)))
        spans.append(f"{first}-{len(images) - 1}")
    runs = read_runs(film.video(tmp_path / "all.mp4", images, 20))
    assert [run.source.split(":")[-1] for run in runs] == spans and len(spans) == 6


def test_a_long_runs_images_are_read_only_when_used(tmp_path):
    writer, count = RunWriter(tmp_path, RunInfo("long")), MAX_LEARNED + 10
    for number in range(count):
        writer.add(Keyframe(), None if number == 3 else np.full((8, 8, 3), number, np.uint8))
    (writer.folder / "003.png").write_text("never read")
    (run,) = read_runs(writer.folder)
    assert (len(run.images), len(run.taken()), run.images[3], run.images[-1][0, 0, 0]) == (
        count,
        count - 1,
        None,
        count - 1,
    )
    assert [image[0, 0, 0] for image in pictures_of(run, 3)] == [0, 35, count - 1]
