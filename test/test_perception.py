"""Images, and what is measured on them."""

from types import SimpleNamespace

import cv2
import numpy as np
import pictures
import pytest

from robonaut_predict.core.errors import InputError
from robonaut_predict.io.images import from_message, read_image
from robonaut_predict.perception.hue.colour import Colour
from robonaut_predict.perception.hue.picking import candidates, pick_colour
from robonaut_predict.perception.hue.scene import HueScene
from robonaut_predict.perception.images import pack


def message(pixels, encoding, padding=0):
    rows = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (0, padding)), constant_values=255)
    return SimpleNamespace(
        height=len(pixels), width=pixels.shape[1], encoding=encoding, step=rows.shape[1], data=rows.tobytes()
    )


def bayer(image, pattern):
    raw = np.zeros(image.shape[:2], np.uint8)
    for i, colour in enumerate(pattern):
        raw[i // 2 :: 2, i % 2 :: 2] = image[i // 2 :: 2, i % 2 :: 2, "bgr".index(colour)]
    return message(raw, f"bayer_{pattern}8")


def packed_yuv(image, encoding):
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
    height, width = image.shape[:2]
    chroma = planes[height:].reshape(2, height // 2, width // 2).transpose(1, 2, 0).repeat(2, 0).reshape(height, width)
    return message(np.dstack([chroma, planes[:height]][:: 1 if encoding == "yuv422" else -1]), encoding)


ENCODINGS = {
    "bgr8 padded": lambda image: message(image, "bgr8", 13),
    "rgb8": lambda image: message(image[..., ::-1], "rgb8"),
    "bgra8": lambda image: message(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), "bgra8"),
    "rgba8": lambda image: message(cv2.cvtColor(image, cv2.COLOR_BGR2RGBA), "rgba8", 4),
    **{pattern: lambda image, pattern=pattern: bayer(image, pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    **{name: lambda image, name=name: packed_yuv(image, name) for name in ("yuv422", "yuv422_yuy2")},
    "jpeg": lambda image: SimpleNamespace(format="jpeg", data=pack(image)),
}


def see(perception, image):
    return perception.tracker().see(perception.view.normalise(image))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_features(skill, encoding):
    cube, bowl = see(skill.objects.perception, from_message(ENCODINGS[encoding](pictures.picture((100, 260)))))
    assert (*cube.place, cube.size, *bowl.place, 225 + bowl.hue_error) == pytest.approx(
        (100, 260, 29, 370, 250, 222), abs=2
    )


def test_mono_and_short_images_are_explained(tmp_path):
    image = pictures.table()
    with pytest.raises(InputError, match="'mono8', but the monitor needs colour"):
        from_message(message(image[..., 0], "mono8"))
    with pytest.raises(InputError, match="too few for 480x360"):
        from_message(SimpleNamespace(**{**vars(message(image, "bgr8")), "data": b"abc"}))
    for name in ("cut.jpg", "cut.png"):
        (tmp_path / name).write_bytes(pack(image, name[3:])[:2000])
        with pytest.raises(InputError, match=f"{name}: .*cut short"):
            read_image(tmp_path / name)


def test_red_is_one_object_with_a_circular_mean_hue(skill):
    image = pictures.picture((100, 260))
    image[246:275, 86:100], image[246:275, 100:115] = (50, 30, 200), (30, 50, 200)  # 353 and 7 degrees
    cube, _ = see(skill.objects.perception, image)
    assert cube.size == pytest.approx(29, abs=1) and abs(cube.hue_error) < 1.5


def test_hidden_is_a_state_and_clutter_does_not_stand_in(skill):
    cube, bowl = see(skill.objects.perception, pictures.picture(None))
    assert cube is None and bowl is not None


def test_shadow_new_clutter_a_finger_and_another_resolution(skill):
    image = pictures.picture((100, 260))
    image[230:300, 60:105] = image[230:300, 60:105] * 0.55
    cv2.circle(image, (250, 330), 17, pictures.RED, -1)
    image[240:280, 98:103] = 60
    cube, _ = see(skill.objects.perception, cv2.resize(image, (1440, 1080)))
    assert cube.place == pytest.approx((100, 260), abs=2)
    with pytest.raises(InputError, match="640x360, which has other proportions"):
        see(skill.objects.perception, cv2.resize(image, (640, 360)))


def test_a_background_shot_removes_what_the_object_touches():
    frames = [pictures.picture((76, 41)), pictures.picture((300, 100))]  # against the red clutter
    perception = HueScene(pictures.SCENE.objects, pictures.table()).learn([frames])
    assert see(perception, frames[0])[0].place == pytest.approx((76.5, 41), abs=1)


def test_shape_and_orientation():
    image = pictures.table(clutter=False)
    cv2.fillConvexPoly(image, cv2.boxPoints(((200, 200), (90, 30), 30)).astype(np.int32), pictures.RED)
    stretch = candidates(image, Colour((345, 15)))[0].stretch
    assert (np.degrees(np.arctan2(*stretch[::-1])) / 2, np.hypot(*stretch)) == pytest.approx((30, 0.8), rel=0.04)


def test_a_colour_is_picked_from_a_point():
    image = pictures.picture((100, 260))
    colour = pick_colour(image, 102, 258)
    assert (
        colour.hue[0] > 330
        and colour.hue[1] < 30
        and candidates(image, colour)[0].place == pytest.approx((100, 260), abs=1)
    )
    with pytest.raises(InputError, match="grey, white or black"):
        pick_colour(image, 200, 180)


def test_an_orange_is_picked_on_wood_of_its_hue():
    image = np.full((360, 480, 3), (70, 130, 195), np.uint8)
    image[100:130, 200:230] = (30, 120, 235)
    assert candidates(image, pick_colour(image, 210, 110))[0].size == pytest.approx(29, abs=1)
