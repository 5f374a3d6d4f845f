"""oneDNN, through native/onednn.c."""

import ctypes
import os
import weakref
from pathlib import Path

from ..harness import NATIVE_SOURCES, Harness, load_library
from ..layers import Array, Layer
from ..timing import Failure, Runner
from ..workload import Workload, allocate


class _Problem(ctypes.Structure):
    _fields_ = [
        *[(name, ctypes.c_char_p) for name in ("algorithm", "type")],
        *[(name, ctypes.c_int64) for name in ("rank", "channelsFirst")],
        *[(name, ctypes.c_int64 * 5) for name in ("input", "output")],
        *[(n, ctypes.c_int64 * 3) for n in ("window", "strides", "before", "after")],
    ]


def _describe(algorithm: str, layer: Layer) -> _Problem:
    order = (0, layer.channel_dim, *layer.spatial_dims)
    output = layer.input if algorithm == "square" else layer.output
    return _Problem(
        algorithm.encode(),
        layer.type.encode(),
        len(order),
        layer.channels_first,
        tuple(layer.input[dim] for dim in order),
        tuple(output[dim] for dim in order),
        *zip(*[(a.size, a.stride, a.before, a.after) for a in layer.axes], strict=True),
    )


class OneDNN:
    def __init__(self, harness: Harness, scratch: Path) -> None:
        prefix = Path(os.environ.get("POOL_ONEDNN_DIR", ""))
        if not (prefix / "lib/libdnnl.so").exists():
            raise Failure("POOL_ONEDNN_DIR names no folder with lib/libdnnl.so")
        libraries = prefix.resolve() / "lib"
        self._harness = harness
        self._library = load_library(
            scratch / "onednn.so",
            NATIVE_SOURCES / "onednn.c",
            f"-I{prefix}/include",
            *(f"-L{libraries}", "-ldnnl", "-lgomp", "-rpath", libraries),
        )
        self._library.createStep.restype = ctypes.c_void_p
        self._library.getVersion.restype = ctypes.POINTER(ctypes.c_int)
        self.version = ".".join(map(str, self._library.getVersion()[:3]))

    def prepare(self, work: Workload) -> list[Runner]:
        layer = work.layer
        # Its indices count within the window and are private to its backward pass.
        if layer.type == "i16" or layer.op in ("l2", "max-indices"):
            return []
        recipes = {
            "mean": [["avg"], ["mean"]],
            "square-avg-sqrt": [["square", "avg-sqrt"]],
        }.get(layer.op, [[layer.op]])
        views = [layer.in_layout(first) for first in (False, True)]
        runners = [self._chain(r, v, work) for r in recipes for v in views if v]
        return [runner for runner in runners if runner]

    def _chain(self, recipe: list[str], layer: Layer, work: Workload) -> Runner | None:
        between = [allocate(layer.input, layer.dtype, 1024) for _ in recipe[1:]]
        buffers: list[Array] = [work.input, *between, work.outputs[0]]
        calls = []
        for algorithm, source, result in zip(
            recipe, buffers, buffers[1:], strict=False
        ):
            problem = ctypes.byref(_describe(algorithm, layer))
            address = self._library.createStep(problem, source.ctypes, result.ctypes)
            if not address:
                return None
            step = ctypes.c_void_p(address)
            weakref.finalize(step, self._library.destroyStep, ctypes.c_void_p(address))
            # runStep ignores the buffers; naming them keeps them alive.
            calls.append((self._library.runStep, step, source, result))
        return self._harness.bind(calls, work.outputs)
