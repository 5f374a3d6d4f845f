# RUN: %python %s %t
"""Runs random layers on other CPUs under qemu, and compares with the interpreter."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from pool_tools import Op, element_type, function_of, run_ops

LAYERS = int(os.environ.get("POOL_CROSS_LAYERS", "8"))
RISCV_VECTORS = ["-cpu", "rv64,v=true,vlen=128,vext_spec=v1.0"]
# The triple, more flags for pool-compile, and the emulator.
TARGETS = [
    ("aarch64-linux-gnu", [], ["qemu-aarch64"]),
    ("arm-linux-gnueabihf", [], ["qemu-arm"]),
    ("arm-linux-gnueabihf", ["--cpu=cortex-a7", "--max-stack=2048"], ["qemu-arm"]),
    ("riscv64-linux-gnu", [], ["qemu-riscv64"]),
    ("riscv64-linux-gnu", ["--features=+v"], ["qemu-riscv64", *RISCV_VECTORS]),
]
DTYPES = [np.float32, np.int8, np.float16, np.uint8, np.float32, np.int16, np.float64]


def draw_text(rng, rank, is_float):
    def sizes(low, high):
        return [rng.randint(low, high) for _ in range(rank)]

    kind = rng.choice(
        ["max", "avg", "avg", "mean", "max_with_indices", "adaptive_avg"]
        + ["l2" if is_float else "sum"]
    )
    layout = rng.choice(["", " channels_first"])
    if kind == "mean":
        return f"pool.mean %x axes = {list(range(1, rank + 1))} keep_dims"
    if kind == "adaptive_avg":
        return f"pool.adaptive_avg %x output_size = {sizes(1, 3)}{layout}"
    padding = rng.choice(["valid", "same", [[1, 2]] * rank])
    window = f"size = {sizes(2, 3)}, strides = {sizes(1, 2)}, padding = {padding}"
    return f"pool.{kind} %x window<{window}>{layout}"


def draw_layer(rng, dtype):
    rank = rng.choice([1, 2, 2])
    is_float = np.issubdtype(dtype, np.floating)
    text = draw_text(rng, rank, is_float)
    shape = [rng.randint(1, 2), *(rng.randint(4, 19) for _ in range(rank))]
    shape.insert(1 if "first" in text else rank + 1, rng.choice([1, 3, 8, 17, 33]))
    data = np.random.default_rng(rng.getrandbits(32))
    if is_float:
        x, quant = data.uniform(-8, 8, shape).astype(dtype), None
    else:
        limits = np.iinfo(dtype)
        x = data.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        quant = (0.05, 3)
    dynamic = rng.choice([(), (), (0, 1, 2)])
    return Op(text, x, element_type(dtype, quant), dynamic_axes=dynamic)


def divides_integers(layer):
    return layer.x.dtype.kind != "f" and ("avg" in layer.text or "mean" in layer.text)


def write_caller(layers, expected):
    """Returns a program that reads the inputs and writes the outputs, as bytes."""
    arrays = [layer.x for layer in layers] + expected
    lines = ['#include "kernel.h"', "#include <stdio.h>", "int main(void) {"]
    for index, array in enumerate(arrays):
        lines.append(f"static double t{index}[{array.nbytes // 8 + 1}];")
        if index < len(layers):
            lines.append(f"fread(t{index}, 1, {array.nbytes}, stdin);")
    arguments = [f"(void *)t{index}" for index in range(len(arrays))] + [
        f"(int64_t[]){{{', '.join(map(str, layer.x.shape))}}}"
        for layer in layers
        if layer.dynamic_axes
    ]
    lines.append(f"int status = pool_main({', '.join(arguments)});")
    for index, array in enumerate(expected, len(layers)):
        lines.append(f"fwrite(t{index}, 1, {array.nbytes}, stdout);")
    return "\n".join([*lines, "return status;", "}\n"])


def check_target(rng, triple, flags, emulator):
    first = rng.randrange(len(DTYPES))
    layers = [draw_layer(rng, DTYPES[(first + i) % len(DTYPES)]) for i in range(LAYERS)]
    if triple.startswith("arm-"):
        # An output's number times the input's size does not fit a 32-bit index.
        row = np.random.default_rng(0).integers(-128, 128, (1, 100000, 1), np.int8)
        layers.append(Op("pool.adaptive_max %x output_size = [50001]", row))
    if "--features=+v" in flags:
        # qemu 7.2 itself crashes on vfcvt.rtz, which integer averages can use.
        layers = [layer for layer in layers if not divides_integers(layer)]
    results = run_ops(layers, engine="reference")
    expected = [array for arrays in results for array in arrays]
    Path("kernel.mlir").write_text(function_of(layers))
    Path("main.c").write_text(write_caller(layers, expected))
    for command in (
        ["pool-compile", "kernel.mlir", "-o", "kernel.o", "--header", "kernel.h"]
        + ["--target", triple, *flags],
        [f"{triple}-gcc", "-static", "main.c", "kernel.o", "-lm", "-o", "main"],
    ):
        subprocess.run(command, check=True)
    inputs = b"".join(layer.x.tobytes() for layer in layers)
    output = subprocess.check_output([*emulator, "./main"], input=inputs)

    offset = 0
    for layer, arrays in zip(layers, results, strict=True):
        for array in arrays:
            actual = np.frombuffer(output, array.dtype, array.size, offset)
            offset += array.nbytes
            # The bounds of docs/spec.md, for magnitudes up to 8.
            error = {"e": 1e-3, "f": 1e-5, "d": 1e-12}.get(array.dtype.char, 0)
            message = f"{triple} {flags}\n{function_of([layer])}"
            np.testing.assert_allclose(
                actual, array.ravel(), rtol=0, atol=8 * error, err_msg=message
            )


shutil.rmtree(sys.argv[1], ignore_errors=True)
os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])
for seed, target in enumerate(TARGETS):
    check_target(random.Random(seed), *target)
