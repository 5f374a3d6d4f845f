"""Holds a layer's buffers, and its right results as numpy computes them."""

import itertools
import math
import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np

from .layers import Array, Axis, Layer, Shape


def allocate(shape: Shape, dtype: np.dtype[Any], offset: int) -> Array:
    """Returns an array that starts `offset` bytes into a page."""
    count = math.prod(shape)
    # Some libraries read a little beyond the end.
    length = offset + count * dtype.itemsize + 128
    pages = mmap.mmap(-1, length, flags=mmap.MAP_PRIVATE)
    return np.frombuffer(pages, dtype, count, offset).reshape(shape)


def _taps(values: Array, axis: Axis, fill: float) -> Iterator[Array]:
    """Yields, for each tap along the axis, its value in every window."""
    widths = [(0, 0)] * values.ndim
    widths[axis.dim] = (axis.before, axis.after)
    padded = np.pad(values, widths, constant_values=fill)
    for tap in range(axis.size):
        along = slice(tap, tap + (axis.outputs - 1) * axis.stride + 1, axis.stride)
        yield padded[(slice(None),) * axis.dim + (along,)]


def _reduce(layer: Layer, values: Array, combine: np.ufunc, identity: float) -> Array:
    for axis in layer.axes:
        taps = _taps(values, axis, identity)
        values = next(taps).copy()
        for tap in taps:
            combine(values, tap, out=values)
    return values


def _plane_shape(layer: Layer) -> list[int]:
    return [n if d in layer.spatial_dims else 1 for d, n in enumerate(layer.input)]


def _average(layer: Layer, values: Array) -> Array:
    counts = _reduce(layer, np.ones(_plane_shape(layer)), np.add, 0)
    average: Array = _reduce(layer, values, np.add, 0) / counts
    return average


def _max_with_indices(layer: Layer, values: Array) -> list[Array]:
    plane = _plane_shape(layer)
    indices = np.arange(math.prod(plane)).reshape(plane)
    indices = np.broadcast_to(indices, values.shape)
    # With the innermost axis first, the first maximum in row-major order wins.
    for axis in reversed(layer.axes):
        taps = zip(_taps(values, axis, -np.inf), _taps(indices, axis, -1), strict=True)
        values, indices = next(taps)
        for tap, tap_indices in taps:
            indices = np.where(tap > values, tap_indices, indices)
            values = np.maximum(tap, values)
    return [values, indices]


def compute_reference(layer: Layer, data: Array) -> list[Array]:
    values = data.astype(np.float64)
    if layer.op == "max-indices":
        return _max_with_indices(layer, values)
    if layer.op == "max":
        return [_reduce(layer, values, np.maximum, -np.inf)]
    if layer.op in ("l2", "square-avg-sqrt"):
        return [np.sqrt(_average(layer, values * values))]
    average = _average(layer, values)
    if layer.quantized:
        average = np.trunc(average + np.copysign(0.5, average))
    return [average]


def _random_values(layer: Layer) -> Array:
    random = np.random.default_rng(0)
    if layer.quantized:
        codes = np.iinfo(layer.dtype)
        return random.integers(codes.min, codes.max, layer.input, endpoint=True)
    # Off centre, so that a wrong divisor shows in a mean.
    return random.random(layer.input, np.float32) * 3 - 1


class Workload:
    """The buffers that all contenders share, each aligned to a cache line."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.input = allocate(layer.input, layer.dtype, 0)
        self.input[...] = _random_values(layer)
        self._expected = compute_reference(layer, self.input)
        # At the input's offset in a page, loads would seem to depend on stores.
        self.outputs = [allocate(layer.output, layer.dtype, 2048)]
        if layer.op == "max-indices":
            self.outputs.append(allocate(layer.output, np.dtype(np.int64), 1024))

    def spoil_outputs(self) -> None:
        """Keeps one contender's results from passing for the next one's."""
        for output in self.outputs:
            output.fill(np.nan if output.dtype.kind == "f" else 101)

    def _tolerance(self, is_peer: bool) -> float:
        """Peers may round ties their own way and accumulate in half precision."""
        if self.layer.op.startswith("max"):
            return 0
        if self.layer.quantized:
            # A quantized mean multiplies by a rounded reciprocal.
            return 1 if is_peer or self.layer.op == "mean" else 0
        return (1e-3 if self.layer.type == "f16" else 1e-5) * (10 if is_peer else 1)

    def find_mismatch(self, results: list[Array], is_peer: bool) -> str | None:
        for result, expected in itertools.zip_longest(results, self._expected):
            result = result.reshape(expected.shape)
            wrong = ~(np.abs(result - expected) <= self._tolerance(is_peer))
            if wrong.any():
                at = tuple(np.argwhere(wrong)[0].tolist())
                return (
                    f"{wrong.sum()} of {wrong.size} results are wrong; "
                    f"{result[at]} at {list(at)} should be {expected[at]:.7g}"
                )
        return None
