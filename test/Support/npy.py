# RUN: %python %s
"""Files as NumPy saves them come back from pool-run with the same values."""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from pool_tools import element_type, tensor_type


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def pass_through(files, types):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        names = [f"%x{index}" for index in range(len(files))]
        arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
        (folder / "f.mlir").write_text(
            f"func.func @main({arguments}) -> ({', '.join(types)}) {{"
            f"return {', '.join(names)} : {', '.join(types)}}}"
        )
        command = ["pool-run", "f.mlir", "--engine=reference"]
        for index, data in enumerate(files):
            (folder / f"x{index}.npy").write_bytes(data)
            command += [f"--input=x{index}.npy", f"--output=y{index}.npy"]
        subprocess.run(command, cwd=folder, check=True)
        return [np.load(folder / f"y{index}.npy") for index in range(len(files))]


values = np.arange(-5, 19).reshape(2, 3, 4)
floats = values.astype(np.float32)
CASES = [
    (saved(np.asarray(array, order + dtype, layout)), array.astype(dtype), None)
    for dtype in ["f2", "f4", "f8", "i1", "u1", "i2", "i4", "i8"]
    for order, layout in ["<C", ">F"]
    for array in [values]
]
CASES += [(saved(floats, (major, 0)), floats, None) for major in (1, 2, 3)]
CASES += [
    (saved(array), array, None)
    for array in (floats[0, 0], np.array(floats[0, 0, 0]), floats[:, :0])
]
CASES += [
    (saved(values > 0), values > 0, "i1"),
    # bf16 has 8 significant bits.
    (saved(np.float32([257, 259, -1.5])), np.float32([256, 260, -1.5]), "bf16"),
    (saved(np.uint16([0x3FC0, 0xC000]).view("V2")), np.float32([1.5, -2]), "bf16"),
]

types = [
    tensor_type([None] * array.ndim, element or element_type(array.dtype))
    for _, array, element in CASES
]
results = pass_through([data for data, _, _ in CASES], types)
for (data, expected, _), actual in zip(CASES, results, strict=True):
    np.testing.assert_array_equal(actual, expected, repr(data[:80]), strict=True)
