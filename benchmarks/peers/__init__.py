"""The libraries that we compare with. Each is imported only when it is wanted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ..harness import Harness
from ..timing import Runner
from ..workload import Workload

PEER_TITLES = {
    "xnnpack": "XNNPACK",
    "litert": "LiteRT built-in",
    "onnxruntime": "ONNX Runtime",
    "onednn": "oneDNN",
}


class Peer(Protocol):
    version: str

    def prepare(self, work: Workload) -> Sequence[Runner]:
        """Returns each way that the library has to compute the layer, if any."""


def load_peer(name: str, harness: Harness, scratch: Path) -> Peer:
    """Raises ImportError, OSError or Failure if the library cannot be had."""
    if name == "onednn":
        from .onednn import OneDNN

        return OneDNN(harness, scratch)
    if name == "onnxruntime":
        from .onnx_runtime import OnnxRuntime

        return OnnxRuntime(harness)
    from .litert import LiteRT

    return LiteRT(xnnpack=name == "xnnpack")
