"""Runs pool IR and models on NumPy arrays, through pool-run.

    (y,) = run("model.tflite", x, engine="reference")
    (y,), (z, indices) = run_ops([Op("pool.max %x window<size = [2]>", x), ...])

Quantized tensors are arrays of their codes.
"""

import ctypes
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ENGINES = ("reference", "linalg", "tuned")

# A CPU for each generation of vector instructions that this machine runs.
CPUS = ["native"]
if " avx2 " in Path("/proc/cpuinfo").read_text():
    CPUS += ["haswell", "x86-64-v2"]


def run(source, *inputs, engine="tuned", outputs=1, suffix=".mlir", flags=()):
    """Returns the `outputs` results of `source`: a path, the text of a function, or
    the bytes of a file that ends in `suffix`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if isinstance(source, str) and "func.func" in source:
            source = source.encode()
        if isinstance(source, bytes):
            (folder / f"source{suffix}").write_bytes(source)
            source = folder / f"source{suffix}"
        command = ["pool-run", source, "--engine", engine, *flags]
        for index, array in enumerate(inputs):
            np.save(folder / f"in{index}.npy", array)
            command += ["--input", folder / f"in{index}.npy"]
        results = [folder / f"out{index}.npy" for index in range(outputs)]
        for path in results:
            command += ["--output", path]
        process = subprocess.run(command, capture_output=True, text=True)
        if process.returncode != 0:
            raise RuntimeError(
                f"pool-run --engine {engine} exited with {process.returncode}:\n"
                f"{process.stdout}{process.stderr}"
            )
        return [np.load(path) for path in results]


def element_type(dtype, quant=None):
    """Returns MLIR's name for `dtype`, or for codes with a (scale, zero point)."""
    dtype = np.dtype(dtype)
    name = f"{dtype.kind}{8 * dtype.itemsize}"
    if quant:
        return f"!quant.uniform<{name}:f32, {float(quant[0]):.17e}:{quant[1]}>"
    return name.replace("u", "ui")


def tensor_type(shape, element):
    """A size of None is dynamic."""
    sizes = "".join(f"{'?' if size is None else size}x" for size in shape)
    return f"tensor<{sizes}{element}>"


@dataclass
class Op:
    """One op without its types, which reads `%x` and perhaps the `%indices`. The
    element types default to that of `x`, and the result's rank to its rank."""

    text: str
    x: np.ndarray
    element: str | None = None
    result_element: str | None = None
    result_rank: int | None = None
    indices: np.ndarray | None = None
    dynamic_axes: tuple[int, ...] = ()

    def inputs(self):
        return [self.x] if self.indices is None else [self.x, self.indices]

    def input_types(self):
        shape = [
            None if axis in self.dynamic_axes else size
            for axis, size in enumerate(self.x.shape)
        ]
        elements = [self.element or element_type(self.x.dtype), "i64"]
        return [tensor_type(shape, each) for each in elements[: len(self.inputs())]]

    def result_types(self):
        shape = [None] * (self.x.ndim if self.result_rank is None else self.result_rank)
        elements = [self.result_element or self.element or element_type(self.x.dtype)]
        if "max_with_indices" in self.text:
            elements.append("i64")
        return [tensor_type(shape, each) for each in elements]


def function_of(ops):
    """Returns a function that computes all `ops`, each from inputs of its own."""
    arguments, body, results, result_types = [], [], [], []
    for number, op in enumerate(ops):
        ins, outs = op.input_types(), op.result_types()
        for name, each in zip(("x", "indices"), ins, strict=False):
            arguments.append(f"%{name}{number}: {each}")
        names = [f"%y{number}_{index}" for index in range(len(outs))]
        text = re.sub(r"%(x|indices)\b", rf"%\g<1>{number}", op.text)
        body.append(
            f"  {', '.join(names)} = {text} : {', '.join(ins)} -> {', '.join(outs)}\n"
        )
        results += names
        result_types += outs
    types = ", ".join(result_types)
    return (
        f"func.func @main({', '.join(arguments)}) -> ({types}) {{\n{''.join(body)}"
        f"  return {', '.join(results)} : {types}\n}}\n"
    )


def run_ops(ops, engine="tuned", flags=()):
    """Returns a list of results for each of `ops`, all from one process."""
    counts = [len(op.result_types()) for op in ops]
    inputs = [array for op in ops for array in op.inputs()]
    results = iter(
        run(function_of(ops), *inputs, engine=engine, outputs=sum(counts), flags=flags)
    )
    return [[next(results) for _ in range(count)] for count in counts]


def run_compiled(ops, cpu, like):
    """Returns the one result of each of `ops` from a kernel for `cpu`, in arrays
    that are shaped `like` those given."""
    inputs = [np.ascontiguousarray(op.x) for op in ops]
    outputs = [np.zeros(array.shape, array.dtype) for array in like]
    shapes = [np.array(op.x.shape, np.int64) for op in ops if op.dynamic_axes]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/kernel.so"
        command = ["pool-compile", "-", "--cpu", cpu, "--symbol", "run", "-o", library]
        subprocess.run(command, input=function_of(ops), text=True, check=True)
        pointers = [ctypes.c_void_p(a.ctypes.data) for a in inputs + outputs + shapes]
        assert ctypes.CDLL(library).run(*pointers) == 0
    return outputs
