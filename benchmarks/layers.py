"""Describes the layers to measure."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

OPS = ("max", "avg", "l2", "mean", "square-avg-sqrt", "max-indices")
LAYOUTS = ("nwc", "nhwc", "ndhwc", "ncw", "nchw", "ncdhw")
DTYPES = {"f32": "f4", "f16": "f2", "i8": "i1", "u8": "u1", "i16": "i2"}
SCALE = 0.05


class Axis(NamedTuple):
    """How the window moves along one dimension of the input."""

    dim: int
    extent: int
    size: int
    stride: int
    before: int
    after: int

    @property
    def outputs(self) -> int:
        return (self.before + self.extent + self.after - self.size) // self.stride + 1


@dataclass(frozen=True)
class Layer:
    """One pool. Integer types are quantized, and a mean covers all spatial axes."""

    name: str
    op: str
    type: str
    layout: str
    input: Shape
    window: Shape = ()
    strides: Shape = ()
    padding: str | tuple[tuple[int, int], ...] = "valid"
    # Whether the batch and the spatial sizes are unknown when we compile.
    dynamic: bool = False
    group: str = "further"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(DTYPES[self.type])

    @property
    def quantized(self) -> bool:
        return self.dtype.kind != "f"

    @property
    def zero_point(self) -> int:
        return 0 if self.type == "i16" else 3

    @property
    def channels_first(self) -> bool:
        return self.layout[1] == "c"

    @property
    def channel_dim(self) -> int:
        return self.layout.index("c")

    @property
    def channels(self) -> int:
        return self.input[self.channel_dim]

    @property
    def spatial_dims(self) -> Shape:
        return tuple(d for d, letter in enumerate(self.layout) if letter in "dhw")

    @property
    def axes(self) -> list[Axis]:
        return [self._axis(i, dim) for i, dim in enumerate(self.spatial_dims)]

    def _axis(self, index: int, dim: int) -> Axis:
        extent = self.input[dim]
        if self.op == "mean":
            return Axis(dim, extent, extent, 1, 0, 0)
        size, stride = self.window[index], self.strides[index]
        if not isinstance(self.padding, str):
            return Axis(dim, extent, size, stride, *self.padding[index])
        total = 0
        if self.padding == "same":
            total = max((extent - 1) // stride * stride + size - extent, 0)
        return Axis(dim, extent, size, stride, total // 2, total - total // 2)

    @property
    def output(self) -> Shape:
        outputs = {axis.dim: axis.outputs for axis in self.axes}
        return tuple(outputs.get(d, size) for d, size in enumerate(self.input))

    def scaled(self, dim: int, factor: int) -> "Layer":
        """Returns this layer with one dimension of its input multiplied."""
        shape = list(self.input)
        shape[dim] *= factor
        return replace(self, input=tuple(shape))

    def in_layout(self, channels_first: bool) -> "Layer | None":
        """Returns the same job in that layout, if no element has to move."""
        if channels_first == self.channels_first:
            return self
        if self.channels != 1:
            return None
        letters = "".join(self.layout[d] for d in self.spatial_dims)
        batch, sizes = self.input[0], [axis.extent for axis in self.axes]
        if channels_first:
            return replace(self, layout=f"nc{letters}", input=(batch, 1, *sizes))
        return replace(self, layout=f"n{letters}c", input=(batch, *sizes, 1))

    def describe(self) -> str:
        text = f"{self.op} {join(self.window)}".strip()
        if any(stride > 1 for stride in self.strides):
            same = len(set(self.strides)) == 1
            text += f"/{self.strides[0] if same else join(self.strides)}"
        return (
            f"{text}, {self.type} {self.layout} {join(self.input)}"
            + ", dynamic" * self.dynamic
        )


def join(sizes: Shape) -> str:
    return "x".join(map(str, sizes))


def square_pool(op: str, layout: str, shape: Shape, size: int, stride: int) -> Layer:
    """Returns an f32 layer with a square window and SAME padding."""
    name = f"{op}-{size}x{size}-{layout}"
    return Layer(name, op, "f32", layout, shape, (size,) * 2, (stride,) * 2, "same")


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _validate(layer: Layer) -> None:
    def require(condition: bool, rule: str) -> None:
        if not condition:
            raise ValueError(f"layer {layer.name}: {rule}")

    for field, known in (("op", OPS), ("type", DTYPES), ("layout", LAYOUTS)):
        require(getattr(layer, field) in known, f"{field} is one of {', '.join(known)}")
    require(len(layer.input) == len(layer.layout), "input has the layout's rank")
    rank = 0 if layer.op == "mean" else len(layer.spatial_dims)
    require(
        len(layer.window) == len(layer.strides) == rank,
        f"window and strides have {rank} entries each",
    )
    require(
        layer.padding in ("same", "valid")
        or (len(layer.padding) == rank and all(len(p) == 2 for p in layer.padding)),
        "padding is same, valid or a pair for each spatial axis",
    )
    sizes = layer.input + layer.window + layer.strides
    require(all(isinstance(n, int) and n > 0 for n in sizes), "sizes are positive")
    require(min(layer.output) > 0, "the window fits the padded input")


def _parse(entry: Any, group: str) -> Layer:
    required = ["name", "op", "type", "layout", "input"]
    optional = ["window", "strides", "padding", "dynamic"]
    keys = set(entry) if isinstance(entry, dict) else set()
    if not set(required) <= keys <= {*required, *optional}:
        raise ValueError(
            f"a layer has the keys {', '.join(required)} and may have "
            f"{', '.join(optional)}; found {json.dumps(entry)}"
        )
    layer = Layer(**{key: _frozen(entry[key]) for key in keys}, group=group)
    _validate(layer)
    return layer


def load_layers(path: Path) -> list[Layer]:
    """Reads a list of layers, or an object that has such a list for each group."""
    try:
        content = json.loads(path.read_bytes())
        groups = content if isinstance(content, dict) else {"further": content}
        layers = [_parse(entry, group) for group in groups for entry in groups[group]]
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error
    if not layers:
        raise ValueError(f"{path} lists no layer")
    return layers
