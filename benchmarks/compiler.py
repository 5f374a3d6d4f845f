"""Compiles layers with pool-compile, and loads them."""

import ctypes
import hashlib
import os
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .harness import Call, load_library, run_tool
from .layers import Layer, Shape
from .sources import pool_source
from .timing import Failure
from .workload import Workload


@dataclass(frozen=True)
class Job:
    """A layer and how to compile it."""

    layer: Layer
    # The dimensions of the input whose sizes the compiler is not told.
    unknown: Shape = ()
    stock: bool = False
    threads: int = 1

    @staticmethod
    def of(layer: Layer, stock: bool = False, threads: int = 1) -> "Job":
        unknown = (0, *layer.spatial_dims) if layer.dynamic else ()
        return Job(layer, unknown, stock, threads)


@dataclass(frozen=True)
class Kernel:
    job: Job
    object_file: Path
    library: ctypes.CDLL
    compile_seconds: float

    def call(self, work: Workload) -> Call:
        shapes = [np.array(work.input.shape, np.int64)] if self.job.unknown else []
        return (self.library.kernel, work.input, *work.outputs, *shapes)

    def code_bytes(self) -> int:
        """Counts instructions and constants."""
        return int(
            run_tool("llvm-size-22", self.object_file).splitlines()[1].split()[0]
        )

    def uses_heap(self) -> bool:
        return "alloc" in run_tool("llvm-nm-22", "-uj", self.object_file)


def _run_for_cpu_seconds(command: Sequence[str | Path]) -> float:
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        message = "\n".join(process.stderr.read().splitlines()[:5])
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise Failure(f"pool-compile exited with {process.returncode}: {message}")
    return usage.ru_utime + usage.ru_stime


class Compiler:
    """Compiles each job once."""

    def __init__(self, build: Path, flags: Sequence[str], scratch: Path) -> None:
        self._tool = build / "bin/pool-compile"
        self._flags = flags
        self._scratch = scratch
        self._done: dict[Job, Kernel | Failure] = {}

    def prefetch(self, jobs: Iterable[Job]) -> None:
        """Compiles on all cores, and finishes before anything is timed."""
        missing = [job for job in dict.fromkeys(jobs) if job not in self._done]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            self._done.update(zip(missing, pool.map(self._try, missing), strict=True))

    def get(self, job: Job) -> Kernel:
        self.prefetch([job])
        kernel = self._done[job]
        if isinstance(kernel, Failure):
            raise kernel
        return kernel

    def _try(self, job: Job) -> Kernel | Failure:
        try:
            return self._compile(job)
        except Failure as failure:
            return failure

    def _choose_folder(self, job: Job) -> Path:
        name = "".join(c if c.isalnum() else "-" for c in job.layer.name)
        # The loader would take a second library with one path for the first.
        digest = hashlib.sha1(repr(job).encode()).hexdigest()[:6]
        folder = self._scratch / f"{name}-{'stock' if job.stock else 'ours'}-{digest}"
        folder.mkdir(exist_ok=True)
        return folder

    def _compile(self, job: Job) -> Kernel:
        folder = self._choose_folder(job)
        source, object_file = folder / "kernel.mlir", folder / "kernel.o"
        source.write_text(pool_source(job.layer, job.unknown))
        flags = ["--engine", "linalg"] if job.stock else list(self._flags)
        runtime = []
        if job.threads > 1:
            flags += ["--threads", str(job.threads)]
            runtime = ["-fopenmp"]
        seconds = _run_for_cpu_seconds(
            [self._tool, source, "-o", object_file, "--symbol", "kernel", *flags]
        )
        library = load_library(folder / "kernel.so", object_file, *runtime)
        return Kernel(job, object_file, library, seconds)
