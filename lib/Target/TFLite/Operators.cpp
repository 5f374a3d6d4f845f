//===- Operators.cpp - What is known about each operator ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Operators.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pool::tflite;
using namespace mlir::pool::tflite::opcode;

/// Returns the name of a built-in operator, or nothing if it is unknown.
static StringRef getBuiltinName(int32_t code) {
  static const auto names = llvm::to_vector<0>(llvm::split(
      "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D "
      "DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED "
      "HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
      "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D "
      "MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX "
      "SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM "
      "EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
      "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
      "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN "
      "EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM "
      "CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER "
      "GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV "
      "SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT "
      "SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR "
      "ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY "
      "SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR "
      "LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
      "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE "
      "MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE "
      "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 "
      "DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES "
      "CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS "
      "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL "
      "CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE "
      "BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM "
      "MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 "
      "UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
      "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT "
      "STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY "
      "STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP "
      "STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION "
      "STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS "
      "STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR "
      "STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR "
      "STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT "
      "STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE "
      "STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE "
      "STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA "
      "STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT "
      "STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE "
      "STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE "
      "STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE ",
      ' '));
  static constexpr StringRef circleNames[] = {
      "INSTANCE_NORM", "BCQ_FULLY_CONNECTED", "BCQ_GATHER", "GRU"};
  if (code >= 0 && static_cast<size_t>(code) < names.size())
    return names[code];
  return code <= -2 && code >= -5 ? circleNames[-code - 2] : "";
}

std::string pool::tflite::getOperatorName(const Operator &op) {
  StringRef name = op.code == Custom && !op.customCode.empty()
                       ? op.customCode
                       : getBuiltinName(op.code);
  return name.empty() ? "BUILTIN_" + std::to_string(op.code) : name.str();
}

bool pool::tflite::mayHaveState(int32_t code) {
  StringRef name = getBuiltinName(code);
  name.consume_front("STABLEHLO_");
  // Those that run other code, draw random numbers or touch a resource.
  static constexpr StringRef stateful[] = {
      "CUSTOM",        "DELEGATE",       "CALL",      "IF",
      "WHILE",         "CASE",           "COMPOSITE", "RANDOM_",
      "RNG_",          "MULTINOMIAL",    "HASHTABLE", "VAR_HANDLE",
      "READ_VARIABLE", "ASSIGN_VARIABLE"};
  return name.empty() || llvm::any_of(stateful, [&](StringRef prefix) {
           return name.starts_with(prefix);
         });
}

namespace {
struct Facts {
  Code code;
  uint8_t optionsTag;
  /// The versions that brought int8, int16 and ranks above 4; 0 for none.
  uint8_t int8, int16, highRank;
  /// The first release of each version, as 100 * major + minor.
  uint16_t releases[7];
};
} // namespace

static const Facts *getFacts(int32_t code) {
  static constexpr Facts facts[] = {
      {Abs, 78, 0, 0, 0, {113}},
      {Add, 11, 0, 0, 0, {105}},
      {AveragePool, 5, 2, 3, 0, {105, 114, 203}},
      {Cast, 0, 3, 0, 0, {105, 207, 208, 209, 212, 215, 217}},
      {Concatenation, 10, 2, 3, 0, {105, 114, 203}},
      {Dequantize, 38, 2, 3, 0, {113, 114, 115}},
      {Div, 29, 0, 0, 2, {106, 203}},
      {Exp, 33, 0, 0, 0, {107}},
      {ExpandDims, 52, 0, 0, 0, {110}},
      {L2Pool, 5, 0, 0, 0, {105}},
      {Log, 0, 0, 0, 0, {114}},
      {Maximum, 39, 2, 4, 3, {114, 114, 203, 203}},
      {MaxPool, 5, 2, 3, 0, {105, 114, 203}},
      {Mean, 27, 2, 3, 0, {106, 114, 204}},
      {Minimum, 39, 2, 4, 3, {114, 114, 203, 203}},
      {Mul, 21, 0, 0, 0, {105}},
      {Neg, 42, 0, 0, 0, {109}},
      {Pad, 22, 2, 3, 4, {105, 114, 204, 206}},
      {PadV2, 43, 2, 3, 4, {109, 114, 204, 206}},
      {Pow, 56, 0, 0, 0, {110}},
      {Quantize, 89, 0, 2, 0, {114, 115}},
      {ReduceMax, 27, 2, 3, 0, {111, 114, 205}},
      {Relu, 0, 2, 3, 0, {105, 201, 205}},
      {Relu0To1, 0, 0, 0, 0, {210}},
      {Relu6, 0, 2, 3, 0, {105, 114, 205}},
      {ReluN1To1, 0, 0, 0, 0, {105}},
      {Reshape, 0, 0, 0, 0, {105}},
      {Round, 0, 0, 0, 0, {114}},
      {Rsqrt, 0, 0, 0, 0, {110}},
      {Sqrt, 0, 0, 0, 0, {110}},
      {Square, 66, 0, 0, 0, {112}},
      {Squeeze, 30, 0, 0, 0, {106}},
      {StridedSlice, 32, 2, 0, 4, {106, 114, 201, 202}},
      {Sub, 28, 0, 0, 3, {106, 114, 203}},
      {Tanh, 0, 0, 0, 0, {114}},
      {Transpose, 26, 2, 5, 4, {106, 114, 115, 203, 204}},
  };
  const Facts *found = llvm::find_if(
      facts, [&](const Facts &entry) { return entry.code == code; });
  return found == std::end(facts) ? nullptr : found;
}

uint8_t pool::tflite::getOptionsTag(Code code) {
  return getFacts(code)->optionsTag;
}

int32_t pool::tflite::getVersion(Code code, const Tensor &tensor) {
  const Facts &facts = *getFacts(code);
  if (code == Cast && tensor.type == BFloat16)
    return 7;
  if (code == Cast && tensor.type == Float16)
    return 5;
  bool isLikeInt8 =
      tensor.type == Int8 || (code == Relu && tensor.type == UInt8);
  return std::max({1, isLikeInt8 ? facts.int8 : 0,
                   tensor.type == Int16 ? facts.int16 : 0,
                   tensor.shape.size() > 4 ? facts.highRank : 0});
}

llvm::VersionTuple pool::tflite::getFirstRelease(const Operator &op) {
  const Facts *facts = getFacts(op.code);
  if (!facts || op.version < 1 ||
      static_cast<size_t>(op.version) > std::size(facts->releases))
    return {};
  unsigned release = facts->releases[op.version - 1];
  return llvm::VersionTuple(release / 100, release % 100, 0);
}
