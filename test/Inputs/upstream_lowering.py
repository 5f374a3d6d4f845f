"""Builds one function from many cases, and runs it with upstream's tools alone."""

import ctypes
import subprocess
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pool_tools import run, tensor_type

# numpy has no bf16, so those values cross the function's boundary as f32.
DTYPES = {
    "f16": np.float16,
    "bf16": np.float32,
    "f32": np.float32,
    "f64": np.float64,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
}
TOLERANCES = {"f16": 2e-3, "bf16": 2e-2, "f32": 1e-5, "f64": 1e-12}

TO_LLVM = """builtin.module(
  func.func(tosa-to-linalg-named, tosa-to-linalg, tosa-to-tensor,
            tosa-to-arith{include-apply-rescale}),
  canonicalize, convert-elementwise-to-linalg,
  one-shot-bufferize{bufferize-function-boundaries
                     function-boundary-type-conversion=identity-layout-map},
  buffer-results-to-out-params{modify-public-functions},
  convert-linalg-to-loops, expand-strided-metadata, lower-affine,
  arith-expand{include-bf16}, convert-scf-to-cf, finalize-memref-to-llvm,
  convert-func-to-llvm{use-bare-ptr-memref-call-conv}, convert-to-llvm,
  reconcile-unrealized-casts)"""


def tool(*command, text=None):
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout


def literal(value, element):
    if element not in TOLERANCES:
        return str(int(value))
    if np.isfinite(value):
        return f"{value:.9e}"
    bits = np.array(value, DTYPES[element])
    pattern = int(bits.view(f"u{bits.itemsize}"))
    return f"0x{pattern >> 16 if element == 'bf16' else pattern:X}"


@dataclass(frozen=True)
class Tensor:
    """A value whose type hides the sizes of the `dynamic` axes."""

    name: str
    shape: tuple
    element: str
    dynamic: tuple = ()

    @property
    def type(self):
        sizes = [None if i in self.dynamic else n for i, n in enumerate(self.shape)]
        return tensor_type(sizes, self.element)


class Program:
    def __init__(self, seed, scratch):
        self.random = np.random.default_rng(seed)
        self.scratch = Path(scratch)
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.arguments, self.inputs, self.lines = [], [], []
        self.results, self.cases, self.tolerances = [], [], []

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def number(self, lowest, highest):
        return int(self.random.integers(lowest, highest + 1))

    def emit(self, operation):
        name = f"%v{len(self.cases)}_{len(self.lines)}"
        self.lines.append(f"  {name} = {operation}\n")
        return name

    def scalar(self, value, element):
        return self.emit(f"arith.constant {literal(value, element)} : {element}")

    def cast(self, operation, tensor, **changes):
        result = replace(tensor, **changes)
        text = f"{operation} {tensor.name} : {tensor.type} to {result.type}"
        return replace(result, name=self.emit(text))

    def data(self, shape, element, special=False):
        """Floats are eighths, whose sums are exact in any order."""
        if element not in TOLERANCES:
            limits = np.iinfo(DTYPES[element])
            return self.random.integers(limits.min, limits.max + 1, shape)
        values = self.random.integers(-32, 33, shape) / 8
        if special:
            for value in (np.nan, np.inf, -np.inf):
                share = self.pick(0, 0.05, 0.9)
                values[self.random.random(shape) < share] = value
        return values

    def argument(self, values, element, dynamic=()):
        boundary = "f32" if element == "bf16" else element
        tensor = Tensor(f"%arg{len(self.inputs)}", values.shape, boundary)
        self.arguments.append(tensor)
        self.inputs.append(np.ascontiguousarray(values, DTYPES[element]))
        if element == "bf16":
            tensor = self.cast("arith.truncf", tensor, element=element)
        return self.cast("tensor.cast", tensor, dynamic=dynamic) if dynamic else tensor

    def finish_case(self, tensor):
        self.tolerances.append(TOLERANCES.get(tensor.element, 0))
        if tensor.dynamic:
            tensor = self.cast("tensor.cast", tensor, dynamic=())
        if tensor.element == "bf16":
            tensor = self.cast("arith.extf", tensor, element="f32")
        self.results.append(tensor)
        self.cases.append("".join(self.lines))
        self.lines = []

    def text(self):
        arguments = ", ".join(
            f"{each.name}: {each.type} {{bufferization.writable = false}}"
            for each in self.arguments
        )
        names = ", ".join(each.name for each in self.results)
        types = ", ".join(each.type for each in self.results)
        return (
            f"func.func @cases({arguments}) -> ({types}) {{\n"
            f"{''.join(self.cases)}  return {names} : {types}\n}}\n"
        )

    def run_upstream(self, text):
        lowered = tool("mlir-opt", f"--pass-pipeline={TO_LLVM}", text=text)
        library = self.scratch / f"{zlib.crc32(lowered.encode())}.so"
        runtime = Path(tool("llvm-config", "--libdir").strip())
        tool(
            *("clang", "-w", "-shared", "-fPIC", "-x", "ir", "-", "-o", library),
            *(f"-L{runtime}", f"-Wl,-rpath,{runtime}", "-lmlir_c_runner_utils"),
            text=tool("mlir-translate", "--mlir-to-llvmir", text=lowered),
        )
        outputs = [np.empty(each.shape, DTYPES[each.element]) for each in self.results]
        ctypes.CDLL(library).cases(*(each.ctypes for each in self.inputs + outputs))
        return outputs

    def run_pool(self, text, engine):
        if engine == "linalg":
            # pool-run would spend minutes on optimizing that many loops.
            lowered = tool("pool-opt", "--convert-pool-to-linalg", text=text)
            return self.run_upstream(lowered)
        return run(text, *self.inputs, engine=engine, outputs=len(self.results))

    def compare(self, actual, expected):
        for case, tolerance, have, want in zip(
            self.cases, self.tolerances, actual, expected, strict=True
        ):
            np.testing.assert_allclose(
                have, want, rtol=tolerance, atol=tolerance, err_msg=case, strict=True
            )
