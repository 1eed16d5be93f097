"""DINOv2-small's first nine blocks on ONNX Runtime, with 8-bit weights."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from . import weights

PATCH, DIMENSIONS, HEADS, BLOCKS = 14, 384, 6, 9
PATCHES = 640
_MEAN, _DEVIATION = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)


def grid_for(size: tuple[int, ...], patches: int = PATCHES) -> tuple[int, int]:
    """The rows and columns of about so many square patches over an image of this width and height."""
    side = (size[0] * size[1] / patches) ** 0.5
    return max(round(size[1] / side), 1), max(round(size[0] / side), 1)


def encode(image: Array, grid: tuple[int, ...]) -> Array:
    """(rows, columns, DIMENSIONS) features of unit length, from a BGR image. Raises InputError without the weights."""
    return load().encode(image, *grid)


@contextmanager
def remembering() -> Iterator[None]:
    """Keeps the features of more images for a while, at 1.4 MB each. Learning with points looks at each thrice."""
    encoder = load()
    usual, encoder.features = encoder.features, lru_cache(128)(encoder.features)
    try:
        yield
    finally:
        encoder.features = usual


def load(path: Path | None = None) -> Encoder:
    return _load(path or weights.find())


@cache
def _load(path: Path) -> Encoder:
    try:
        import onnx  # noqa: F401
        import onnxruntime  # noqa: F401
        from safetensors import SafetensorError
    except ModuleNotFoundError as error:
        raise InputError(f"{error}: see 'In a ROS 2 workspace' in docs/install.md") from error
    try:
        return Encoder(path)
    except SafetensorError as error:
        raise InputError(
            f"{path} does not hold {weights.REPOSITORY} ({error}); delete it, and run `robonaut-predict skill weights`"
        ) from error


class Encoder:
    def __init__(self, path: Path) -> None:
        import onnxruntime
        from safetensors import safe_open

        with safe_open(path, "numpy") as file:
            self._embeddings = file.get_tensor("embeddings.position_embeddings")[0]
            model = _Graph(file).serialized()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are the robot's
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.features = lru_cache(2)(self._run)  # both of the monitor's judges ask for the same image
        self._positions = lru_cache(4)(self._resized_positions)

    def encode(self, image: Array, rows: int, columns: int) -> Array:
        how = cv2.INTER_AREA if image.shape[1] > columns * PATCH else cv2.INTER_CUBIC
        pixels = cv2.resize(image, (columns * PATCH, rows * PATCH), interpolation=how)
        return self.features(pixels.tobytes(), rows, columns)

    def _run(self, pixels: bytes, rows: int, columns: int) -> Array:
        rgb = np.frombuffer(pixels, np.uint8).reshape(rows, PATCH, columns, PATCH, 3)[..., ::-1]
        patches = ((rgb - _MEAN) / _DEVIATION).transpose(0, 2, 4, 1, 3).reshape(1, rows * columns, -1)
        tokens = self._session.run(None, {"patches": patches, "positions": self._positions(rows, columns)})[0]
        tokens.flags.writeable = False
        return tokens[0, 1:].reshape(rows, columns, DIMENSIONS)

    def _resized_positions(self, rows: int, columns: int) -> Array:
        side = round((len(self._embeddings) - 1) ** 0.5)
        parts = np.split(self._embeddings[1:].reshape(side, side, -1), 3, 2)  # OpenCV takes up to 128 channels
        resized = np.dstack([cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC) for part in parts])
        return np.vstack([self._embeddings[:1], resized.reshape(-1, DIMENSIONS)])[None]


class _Graph:
    """The network, written from its weights. A layer norm's gain and a layer's scale are folded into the linear layer
    beside them, which evens out the values that are rounded to 8 bits."""

    def __init__(self, file: Any) -> None:
        self._get = file.get_tensor
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        weight, bias = self._layer("embeddings.patch_embeddings.projection")
        x = self._op("Add", self._op("MatMul", "patches", weight.reshape(DIMENSIONS, -1).T), bias)
        x = self._op("Add", self._op("Concat", self._get("embeddings.cls_token"), x, axis=1), "positions")
        for block in range(BLOCKS):
            x = self._block(x, f"encoder.layer.{block}.")
        self._output = self._op(
            "LpNormalization", self._op("LayerNormalization", x, *self._layer("layernorm"), epsilon=1e-6)
        )

    def serialized(self) -> bytes:
        from onnx import TensorProto, helper

        *inputs, output = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, width])
            for name, width in (("patches", 3 * PATCH**2), ("positions", DIMENSIONS), (self._output, DIMENSIONS))
        )
        graph = helper.make_graph(self._nodes, "dinov2", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()

    def _block(self, x: str, name: str) -> str:
        normed = self._normed(x)
        heads = [
            self._after_norm(normed, name + "norm1", f"{name}attention.attention.{part}")
            for part in ("query", "key", "value")
        ]
        attended = self._op("MultiHeadAttention", *heads, domain="com.microsoft", num_heads=HEADS)
        x = self._op("Add", x, self._scaled(attended, name + "attention.output.dense", name + "layer_scale1"))
        hidden = self._op(
            "Gelu", self._after_norm(self._normed(x), name + "norm2", name + "mlp.fc1"), domain="com.microsoft"
        )
        return self._op("Add", x, self._scaled(hidden, name + "mlp.fc2", name + "layer_scale2"))

    def _normed(self, x: str) -> str:
        return self._op("LayerNormalization", x, np.ones(DIMENSIONS, np.float32), epsilon=1e-6)

    def _after_norm(self, x: str, norm: str, layer: str) -> str:
        (gain, shift), (weight, bias) = self._layer(norm), self._layer(layer)
        return self._linear(x, weight * gain, bias + weight @ shift)

    def _scaled(self, x: str, layer: str, scale: str) -> str:
        (weight, bias), gain = self._layer(layer), self._get(scale + ".lambda1")
        return self._linear(x, weight * gain[:, None], bias * gain)

    def _linear(self, x: str, weight: Array, bias: Array) -> str:
        step = np.maximum(np.abs(weight).max(1), 1e-12) / 63  # a larger range overflows on CPUs without VNNI
        rounded = np.round(weight.T / step).astype(np.int8)
        return self._op("DynamicQuantizeMatMul", x, rounded, step, "", bias, domain="com.microsoft")

    def _layer(self, name: str) -> tuple[Array, Array]:
        return self._get(name + ".weight"), self._get(name + ".bias")

    def _op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        self._nodes.append(helper.make_node(kind, names, [output := f"value{len(self._nodes)}"], **attributes))
        return output
