"""Measures how importing and exporting a .tflite model scale.

    python3 -m benchmarks.translation build/bin/pool-translate

Prints the peak memory for a large model and the CPU time for many operators, both
through bytecode. Exits with 1 if memory passes 3 times the model's size, or if 10
times the operators take more than 12 times as long.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

LAYER = """\
  %w{n} = arith.constant dense_resource<w{n}> : {type}
  %m{n} = arith.mulf %x{n}, %w{n} : {type}
  %p{n} = pool.max %m{n} window<size = [3, 3], padding = same> : {type} -> {type}
  %x{next} = pool.opaque "TANH"(%p{n}) options {{code = 28}} : ({type}) -> {type}
"""
OPERATORS_PER_LAYER = 3


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def measure(*command: str | Path) -> Usage:
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def make_model(tool: Path, folder: Path, layers: int, channels: int) -> Path:
    """Each layer has 256 bytes of weights of its own per channel."""
    tensor = f"tensor<1x8x8x{channels}xf32>"
    source, model = folder / "source.mlir", folder / "model.tflite"
    with source.open("w") as file:
        file.write(f"func.func @main(%x0: {tensor}) -> {tensor} {{\n")
        for n in range(layers):
            file.write(LAYER.format(n=n, next=n + 1, type=tensor))
        file.write(f"  return %x{layers} : {tensor}\n}}\n")
        file.write("{-# dialect_resources: {builtin: {\n")
        for n in range(layers):
            weights = os.urandom(256 * channels).hex()
            file.write(f'{"," if n else ""}w{n}: "0x04000000{weights}"\n')
        file.write("}} #-}\n")
    measure(tool, "--export-tflite", source, "-o", model)
    source.unlink()
    return model


def round_trip(tool: Path, model: Path, runs: int) -> dict[str, Usage]:
    bytecode, copy = model.with_suffix(".mlirbc"), model.with_stem("copy")
    steps: dict[str, list[str | Path]] = {
        "import": ["--import-tflite", "--emit-bytecode", model, "-o", bytecode],
        "export": ["--export-tflite", bytecode, "-o", copy],
    }
    return {
        name: min(measure(tool, *flags) for _ in range(runs))
        for name, flags in steps.items()
    }


def check_memory(tool: Path, folder: Path, megabytes: int) -> bool:
    model = make_model(tool, folder, layers=megabytes, channels=10**6 // 256)
    size = model.stat().st_size
    usages = round_trip(tool, model, runs=1)
    for name, usage in usages.items():
        print(
            f"{name} of {size / 1e6:.0f} MB: peak {usage.peak_bytes / 1e6:.0f} MB, "
            f"{usage.peak_bytes / size:.2f} times its size"
        )
    return all(usage.peak_bytes < 3 * size for usage in usages.values())


def check_time(tool: Path, folder: Path, operators: int) -> bool:
    layers = operators // OPERATORS_PER_LAYER
    few, many = (
        round_trip(tool, make_model(tool, folder, count, channels=1), runs=3)
        for count in (layers, 10 * layers)
    )
    for name in few:
        print(
            f"{name} of {operators} operators: {few[name].seconds:.2f} s; of 10 times "
            f"as many: {many[name].seconds:.2f} s, "
            f"{many[name].seconds / few[name].seconds:.1f} times as long"
        )
    return all(many[name].seconds <= 12 * few[name].seconds for name in few)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tool", type=Path, help="the path of pool-translate")
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--operators", type=int, default=6000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        fits = check_memory(options.tool, Path(folder), options.megabytes)
        scales = check_time(options.tool, Path(folder), options.operators)
    return 0 if fits and scales else 1


if __name__ == "__main__":
    sys.exit(main())
