# RUN: %python %s
"""Each rule of meaning in docs/spec.md, worked out by hand, on every engine.

A case is named for its rule, and its values tell the rule from its usual misreadings.
"""

import numpy as np
from numpy import inf, nan
from pool_tools import ENGINES, Op, element_type, run_ops

CASES = []


def case(name, text, values, *expected, dtype=np.float32, quant=None, **fields):
    """Values without a batch and a channel axis get them, except for `pool.mean`."""

    def shaped(array, dtype):
        array = np.array(array, dtype)
        return array if text.startswith("mean") else array[None, ..., None]

    if "indices" in fields:
        fields["indices"] = shaped(fields["indices"], np.int64)
    result_dtype = fields.pop("result_dtype", dtype)
    results = [
        shaped(array, each)
        for array, each in zip(expected, (result_dtype, np.int64), strict=False)
    ]
    op = Op(
        f"pool.{text}",
        shaped(values, dtype),
        element_type(dtype, quant),
        result_rank=results[0].ndim,
        **fields,
    )
    CASES.append((name, op, results))


def codes(scale, zero_point):
    return element_type(np.int8, (scale, zero_point))


# fmt: off
I8 = {"dtype": np.int8}
POWERS = [1, 2, 4, 8, 16, 32]

case("g1_dilation", "sum %x window<size = [2], dilations = [3], padding = [[2, 1]]>",
     POWERS, [2, 4, 9, 18, 36, 8])
case("g2_remainder", "sum %x window<size = [3], strides = [2]>", POWERS, [7, 28])
case("g2_long_stride", "sum %x window<size = [2], strides = [4]>", POWERS, [3, 48])
case("g3_odd_cell_last", "sum %x window<size = [2], padding = same>",
     [1, 2, 4], [3, 6, 4])
case("g3_odd_cell_first", "sum %x window<size = [2], padding = same_lower>",
     [1, 2, 4], [1, 3, 6])
case("g3_dilation", "sum %x window<size = [2], dilations = [2], padding = same>",
     POWERS, [2, 5, 10, 20, 40, 16])
case("g3_total_never_negative",
     "max %x window<size = [1], strides = [3], padding = same>", POWERS, [1, 8])
case("g3_window_beyond_input", "avg %x window<size = [9], padding = same>",
     [1, 2, 6], [3, 3, 3])
case("g4_overhang", "sum %x window<size = [2], strides = [2], ceil_mode>",
     POWERS[:5], [3, 12, 16])
case("g4_drop",
     "sum %x window<size = [2], strides = [2], padding = [[1, 1]], ceil_mode>",
     POWERS[:5], [1, 6, 24])
case("g4_drop_without_padding", "sum %x window<size = [1], strides = [3], ceil_mode>",
     POWERS[:5], [1, 8])
case("g4_only_an_overhang", "sum %x window<size = [3], strides = [2], ceil_mode>",
     [1, 2], [3])
case("g5_overlap", "adaptive_avg %x output_size = [3]", [1, 2, 6, 4, 9], [1.5, 4, 6.5])
case("g5_upsampling", "adaptive_max %x output_size = [3]", [2, 1], [2, 2, 1])
case("g6_negative_and_repeated", "mean %x axes = [-1, 1]", [[1, 2], [4, 8]], [1.5, 6])
case("g6_keep_dims", "mean %x axes = [0] keep_dims", [[1, 2], [4, 8]], [[2.5, 5]])
case("g6_no_axes", "mean %x axes = []", [1, 2], [1, 2])

PADDED = "window<size = [2], strides = [2], padding = [[1, 1]]>"
OVERHANG = "window<size = [3], strides = [2], padding = [[1, 1]], ceil_mode>"
EMPTY = "window<size = [2], strides = [2], padding = [[2, 3]]>"
PAIRS = "window<size = [2], strides = [2]>"
NANS = [nan, 1, 1, nan, nan, nan, -inf, -inf, inf, 1]

case("v1_negative_maximum", f"max %x {PADDED}", [-1, -2], [-1, -2])
case("v1_positive_minimum", f"min %x {PADDED}", [1, 2], [1, 2])
case("v2_taps", f"avg %x {OVERHANG}", [2, 4, 6, 8], [3, 6, 8])
case("v2_cells", f"avg %x {OVERHANG} count_include_pad", [2, 4, 6, 8], [2, 6, 4])
case("v3_root_mean_square", f"l2 %x {PAIRS}", [1, -7], [5])
case("v3_norm", "lp %x p = 2.0 window<size = [2], strides = [2], ceil_mode>",
     [3, 4, 5], [5, 5])
case("v3_magnitudes", "lp %x p = 3.0 window<size = [3]>", [3, -4, 5], [6])
case("v3_high_power", "lp %x p = 40.0 window<size = [2]>", [0, 2**-10], [2**-10])
case("v4_max", f"max %x {PAIRS}", NANS, [nan, nan, nan, -inf, inf])
case("v4_max_ignoring", f"max %x {PAIRS} ignore_nan", NANS, [1, 1, -inf, -inf, inf])
case("v4_min", f"min %x {PAIRS}", NANS, [nan, nan, nan, -inf, 1])
case("v4_min_ignoring", f"min %x {PAIRS} ignore_nan", NANS, [1, 1, inf, -inf, 1])
case("v5_max", f"max %x {EMPTY}", [1], [-inf, 1, -inf])
case("v5_integer_min", f"min %x {EMPTY}", [1], [255, 1, 255], dtype=np.uint8)
case("v5_average", f"avg %x {EMPTY}", [1], [0, 1, 0])
case("v5_quantized_average", f"avg %x {EMPTY}", [1], [9, 1, 9], quant=(1, 9), **I8)
case("v5_mean", "mean %x axes = [1]", np.zeros((2, 0)), [nan, nan])
case("v6_after_the_pool", f"avg %x {PAIRS} clamp<0, 6>",
     [-3, 5, 9, 5, -3, 1, nan, 1], [1, 6, 0, nan])
case("v6_real_bounds", "max %x window<size = [1]> clamp<0, 6>",
     [-9, 4, 99], [3, 4, 5], quant=(4, 3), **I8)

case("q1_ties", f"avg %x {PAIRS}", [1, 2, -1, -2, 2, 3], [2, -2, 3], **I8)
case("q1_raw_codes", f"avg %x {PAIRS}", [1, 2], [2], quant=(1, 5), **I8)
case("q1_counted_padding", f"avg %x {PADDED} count_include_pad",
     [1, 20], [6, 15], quant=(1, 10), **I8)
case("q1_wide_sum", f"avg %x {PAIRS}", [2**31 - 1] * 2, [2**31 - 1], dtype=np.int32)
case("q2_saturation", "sum %x window<size = [3]>",
     [100, 100, -100, -100, -100], [100, -100, -128], **I8)
case("q2_zero_point", f"sum %x {PAIRS}", [11, 12], [13], quant=(1, 10), **I8)
case("q3_truncation", "mean %x axes = [1]", [[-1, -2], [1, 2]], [-1, 1], dtype=np.int32)
case("q4_two_roundings", "mean %x axes = [1]", [[1, 0, 0, 0]], [1], quant=(1, 0), **I8)
case("q4_rescaling", "mean %x axes = [1]", [[11, 15], [127, 127]], [17, 127],
     quant=(1, 3), result_element=codes(0.5, -3), **I8)
REALS = [1.25, -1.25, 0.75, 1e9, -inf, nan]
TO_CODES = {"result_element": codes(0.5, 3), "result_dtype": np.int8}
case("q5_ties_away", "quantize %x", REALS, [6, 0, 5, 127, -128, 3], **TO_CODES)
case("q5_ties_to_even", "quantize %x ties_to_even", REALS, [5, 1, 5, 127, -128, 3],
     **TO_CODES)
case("q5_dequantize", "dequantize %x", [0, 255], [-1.5, 126], dtype=np.uint8,
     quant=(0.5, 3), result_element="f32", result_dtype=np.float32)

case("i1_first_maximum", "max_with_indices %x window<size = [2, 2]>",
     [[1, 5, 2], [5, 5, 9]], [[5, 9]], [[1, 5]])
case("i1_first_nan", f"max_with_indices %x {PAIRS}",
     NANS, [nan, nan, nan, -inf, inf], [0, 3, 4, 6, 8])
case("i1_ignoring_nan", f"max_with_indices %x {PAIRS} ignore_nan",
     [*NANS, nan, -inf], [1, 1, -inf, -inf, inf, -inf], [1, 2, 4, 6, 8, 11])
case("i1_no_taps", f"max_with_indices %x {EMPTY}",
     [-128], [-128] * 3, [-1, 0, -1], **I8)
case("i2_stray_indices", "max_unpool %x, %indices window<size = [1]>",
     [1, 2, 3, 4, 5], [0, 0, 4, 0, 0], indices=[2, -1, 5, 2, 2**32])
case("i2_zero_point", f"max_unpool %x, %indices {PAIRS}",
     [1], [7, 1], indices=[1], quant=(1, 7), **I8)
case("i3_covered_extent", f"max_unpool %x, %indices {OVERHANG}",
     [1, 2], [1, 0, 2], indices=[0, 2])
case("i3_output_size", f"max_unpool %x, %indices {PAIRS} output_size = [3]",
     [1], [0, 0, 1], indices=[2])

case("e1_half_sums_in_f32", "sum %x window<size = [5]>",
     [2048, 1, 1, 1, 1], [2052], dtype=np.float16)
case("e2_neighbours", "sum %x window<size = [2]>",
     [1e30, 1, 1, nan, 1, 1, inf, 1, 1], [1e30, 2, nan, nan, 2, inf, inf, 2])
# fmt: on

for engine in ENGINES:
    results = run_ops([op for _, op, _ in CASES], engine)
    for (name, _, expected), actual in zip(CASES, results, strict=True):
        for got, wanted in zip(actual, expected, strict=True):
            np.testing.assert_allclose(
                got,
                wanted,
                rtol=1e-5 if wanted.dtype == np.float32 else 0,
                err_msg=f"{name} on {engine}",
                strict=True,
            )
