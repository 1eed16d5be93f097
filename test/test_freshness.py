"""Which readings count as fresh, and which image and pose belong to a keyframe."""

import cv2
import numpy as np
import pictures
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robonaut_predict.core.errors import InputError
from robonaut_predict.core.freshness import Clock, Watchdog
from robonaut_predict.core.geometry import make_pose
from robonaut_predict.perception.feed import CameraFeed
from robonaut_predict.skill.matching import RunTimeline, pose_row
from robonaut_predict.skill.runs import RunEvent


class Source:
    def __init__(self, **options):
        self.time = 0.0
        self.watchdog = Watchdog("source", 0.5, Clock(lambda: self.time), **options)

    def send(self, stamp_at, seconds):
        """Whether each of the readings, at 50 Hz, is taken."""
        taken = []
        for _ in range(round(seconds * 50)):
            self.time += 0.02
            taken.append(self.watchdog.accept(stamp_at(self.time)))
        return taken


@given(st.floats(1, 2e9), st.floats(-1e-3, 1e-3), st.integers(0, 99))
def test_an_offset_a_drift_and_jitter_do_no_harm(offset, drift, seed):
    source, rng = Source(), np.random.default_rng(seed)
    assert all(source.send(lambda t: offset + t * (1 + drift) - rng.uniform(0, 0.015), 40)) and source.watchdog.fresh


@pytest.mark.parametrize(
    ("stamp_at", "why"),
    [
        (lambda t: 101.0, "repeated"),
        (lambda t: 50 + t % 0.5, "goes back"),
        (lambda t: 101 + (t - 1) * 0.8, "comes late"),
        (lambda t: 101 + max(t - 3, 0), "comes late"),
    ],
)
def test_repeated_backward_and_backed_up_readings_are_not_fresh(stamp_at, why):
    source = Source()
    source.send(lambda t: 100 + t, 1)
    source.send(stamp_at, 8)
    assert source.watchdog.stale and why in source.watchdog.silence


@pytest.mark.parametrize("wild", [0.0, 5.0, 1e9])
def test_one_wild_stamp_costs_no_other_reading(wild):
    source = Source()
    source.send(lambda t: 100 + t, 1)
    source.send(lambda t: wild, 0.02)
    assert all(source.send(lambda t: 100 + t, 2))


@pytest.mark.parametrize(
    ("stamp_at", "within"), [(lambda t: t, 1.1), (lambda t: max(101, 98 + t), 31), (lambda t: 0.0, 1.1)]
)
def test_a_new_clock_or_a_lasting_delay_is_taken_on(stamp_at, within):
    source = Source()
    source.send(lambda t: 100 + t, 1)
    assert not source.send(stamp_at, within)[1] and all(source.send(stamp_at, 1))


START, AWAY = (pictures.picture(place) for place in ((100, 250), (240, 60)))


class Camera:
    """Ten images a second of `scene(time)`, which come `latency` later and are stamped `offset` wrong."""

    def __init__(self, scene, noise=2, latency=0.0, offset=0.0):
        self.time, self.scene, self.noise, self.latency, self.offset = 100.0, scene, noise, latency, offset
        clock, self.rng = Clock(lambda: self.time), np.random.default_rng(0)
        self.feed = CameraFeed(Watchdog("image", 1, clock, strict=False), clock, self.decode, 9)
        self.timeline, self.clipped = RunTimeline(), 0

    def decode(self, raw):
        return np.frombuffer(raw, np.uint8).reshape(90, 120, 3)

    def run(self, seconds):
        for _ in range(round(seconds * 10)):
            self.time += 0.1
            image = cv2.resize(self.scene(self.time - self.latency), (120, 90), interpolation=cv2.INTER_AREA)
            noisy = cv2.add(image, self.rng.normal(0, self.noise, image.shape).astype(np.int8), dtype=cv2.CV_8U)
            noisy[:, : self.clipped] = 255
            self.feed.add(self.time - self.latency + self.offset, noisy.tobytes())

    def keyframe(self, clock=0.0):
        """The true time of the image that a keyframe gets now, less the keyframe's."""
        then = self.time + 0.01
        request = self.timeline.add(RunEvent.KEYFRAME, then + clock, self.feed)
        while not self.feed.ready(request):
            self.run(0.1)
        return self.feed.image(request)[0] - self.offset - then


@pytest.mark.parametrize("latency", [0, 0.1, 0.4, 1.5])
@pytest.mark.parametrize(("offset", "clock"), [(0, 0), (-0.3, 0), (-0.95, 0), (2, 0), (0, -0.45), (0, 1), (3600, 0)])
def test_no_keyframe_gets_an_image_from_before_it(latency, offset, clock):
    """But for the latency of a camera whose clock is ahead too, which nothing can measure."""
    camera = Camera(lambda _: START, latency=latency, offset=offset)
    camera.run(3)
    assert camera.keyframe(clock) >= -0.16 - (latency if offset > clock else 0)


@pytest.mark.parametrize(("offset", "words"), [(-0.9, "scene changed"), (-50, "set the clocks right")])
def test_a_keyframe_whose_image_is_uncertain_is_refused(offset, words):
    camera = Camera(lambda time: START if time < 103.3 else AWAY, offset=offset)
    camera.run(3)
    with pytest.raises(InputError, match=words):
        camera.keyframe()


@pytest.mark.parametrize(("cycle", "clipped"), [(1, 0), (3, 0), (1, 80)])
def test_a_camera_with_noise_that_repeats_itself_is_frozen_until_it_recovers(cycle, clipped):
    camera = Camera(lambda _: START)
    camera.clipped = clipped
    camera.run(2)
    for _ in range(2):
        for i in range(15):
            camera.rng = np.random.default_rng(100 + i % cycle)
            camera.run(0.1)
        assert camera.feed.watchdog.stale
        with pytest.raises(InputError, match="same as before"):
            camera.feed.image(camera.feed.request(camera.time, 0))
        camera.run(1)
        assert abs(camera.keyframe()) < 0.1


def sliding(time):
    image = pictures.table()
    x = int(100 + 100 * min(time - 100, 2))
    return cv2.rectangle(image, (x, 100), (x + 90, 250), pictures.RED, -1)


@pytest.mark.parametrize(
    "scene",
    [
        lambda _: START,
        sliding,
        lambda time: cv2.convertScaleAbs(START, alpha=1 - 0.1 * min(time - 100, 2)),
        lambda time: pictures.picture((100, 250), seed=min(int(2 * (time - 100)), 10)),  # photographs, shown in turn
    ],
)
def test_a_still_scene_from_a_camera_without_noise_is_fresh(scene):
    camera = Camera(scene, noise=0)
    camera.run(8)
    assert abs(camera.keyframe()) < 0.1 and not camera.feed.watchdog.dropped


def test_events_that_repeat_or_go_back_are_known():
    camera = Camera(lambda _: START)
    camera.run(2)
    timeline = camera.timeline
    for event, stamp in ((RunEvent.START, 101), (RunEvent.KEYFRAME, 102)):
        assert not timeline.repeats(event, stamp)
        timeline.add(event, stamp, camera.feed)
        assert timeline.repeats(event, stamp)
    with pytest.raises(InputError, match="before that of an earlier keyframe"):
        camera.feed.image(timeline.add(RunEvent.KEYFRAME, 101.5, camera.feed))
    timeline.add(RunEvent.FINISH, 103, camera.feed)
    assert timeline.repeats(RunEvent.FINISH, 103) and not timeline.repeats(RunEvent.START, 101)


def test_a_pose_is_matched_across_clocks_only_if_the_hand_kept_still():
    times = np.arange(0, 10, 0.02)
    poses = make_pose(np.outer(np.clip(times, 0, 5), [0.1, 0, 0]), np.zeros((len(times), 3)))
    assert [times[pose_row(times, poses, *asked)] for asked in ((2, 0.1), (6, 0.9), (8, -2))] == pytest.approx(
        [2, 6, 8]
    )
    for stamp, behind, words in ((4.5, 0.9, "hand moved"), (6, -2, "hand moved"), (-50, 55, "set the clocks right")):
        with pytest.raises(InputError, match=words):
            pose_row(times, poses, stamp, behind)
