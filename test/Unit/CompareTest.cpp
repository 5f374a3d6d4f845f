//===- CompareTest.cpp - Tests of the accuracy rules ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Reference/Compare.h"

#include "FunctionTest.h"

#include <cmath>

using namespace mlir;
using namespace mlir::pool;

namespace {
class Compare : public FunctionTest {
protected:
  /// Computes `%y` of type `!y` from `%x` of type `!x`.
  void compute(StringRef inputType, ArrayRef<double> input, StringRef type,
               StringRef body) {
    resultType = type;
    func::FuncOp function =
        parse("!x = tensor<" + inputType + "> !y = tensor<" + type +
              "> func.func @f(%x: !x) -> !y {" + body + " return %y : !y }");
    reference =
        *ReferenceResults::compute(function, makeTensor(inputType, input));
  }
  Comparison compare(ArrayRef<double> actual) {
    return reference.compare(makeTensor(resultType, actual));
  }
  bool accepts(ArrayRef<double> actual) { return compare(actual).matches(); }

  ReferenceResults reference;
  StringRef resultType;
};
} // namespace

static constexpr StringLiteral kSum =
    "%y = pool.sum %x window<size = [2]> : !x -> !y";
static constexpr StringLiteral kMax =
    "%y = pool.max %x window<size = [2]> : !x -> !y";

TEST_F(Compare, E1ErrorIsRelativeToMagnitudes) {
  compute("1x2x1xf32", {1000, -1000}, "1x1x1xf32", kSum);
  EXPECT_TRUE(accepts({0.019}));
  EXPECT_FALSE(accepts({-0.021}));
  EXPECT_NEAR(compare({0.01}).worstError, 5e-6, 1e-9);
  compute("1x2x1xf64", {1000, -1000}, "1x1x1xf64", kSum);
  EXPECT_TRUE(accepts({1.9e-9}));
  EXPECT_FALSE(accepts({2.1e-9}));
}

TEST_F(Compare, E1HalfTypesRoundOnce) {
  compute("1x3x1xf16", {2048, 1, 1.5}, "1x2x1xf16", kSum);
  EXPECT_TRUE(accepts({2048, 2.5}));
  EXPECT_TRUE(accepts({2050, 2.5}));
  EXPECT_FALSE(accepts({2052, 2.5}));
  EXPECT_FALSE(accepts({2048, 2.502}));
}

TEST_F(Compare, E2NeighboursGetNoAllowance) {
  compute("1x3x1xf32", {1e30, 1, 1}, "1x2x1xf32", kSum);
  Comparison comparison = compare({1e30, 0});
  EXPECT_EQ(comparison.numMismatches, 1);
  EXPECT_EQ(comparison.firstMismatch,
            "result 0 at [0, 1, 0] is 0, but should be 2");
}

TEST_F(Compare, E3OnlyAnOverflowMayGiveInfinity) {
  compute("1x3x1xf32", {1e30, 1e-30, 1}, "1x3x1xf32",
          "%y = pool.l2 %x window<size = [1]> : !x -> !y");
  EXPECT_TRUE(accepts({1e30, 1e-30, 1}));
  EXPECT_TRUE(accepts({INFINITY, 0, 1}));
  EXPECT_FALSE(accepts({1e29, 0, 1}));
  EXPECT_FALSE(accepts({NAN, 0, 1}));
  EXPECT_FALSE(accepts({1e30, 1e-20, 1}));
  EXPECT_FALSE(accepts({1e30, 0, INFINITY}));
}

TEST_F(Compare, NanAndInfinitiesMustMatch) {
  compute("1x4x1xf32", {NAN, 1, INFINITY, -INFINITY}, "1x3x1xf32", kSum);
  EXPECT_TRUE(accepts({-NAN, INFINITY, NAN}));
  EXPECT_FALSE(accepts({1, INFINITY, NAN}));
  EXPECT_FALSE(accepts({NAN, 3.4e38, NAN}));
  EXPECT_FALSE(accepts({NAN, NAN, NAN}));
  EXPECT_EQ(compare({NAN, INFINITY, INFINITY}).worstError, INFINITY);
}

TEST_F(Compare, MaximaAndIntegersAreExact) {
  compute("1x3x1xf32", {-0.0, 0, 1}, "1x2x1xf32", kMax);
  EXPECT_TRUE(accepts({-0.0, 1}));
  EXPECT_FALSE(accepts({0, 1 + 0x1p-23}));
  compute("1x2x1xi32", {1e9, 1}, "1x1x1xi32", kSum);
  EXPECT_TRUE(accepts({1e9 + 1}));
  EXPECT_FALSE(accepts({1e9}));
  EXPECT_EQ(compare({1e9 + 4}).worstError, 3);
}

TEST_F(Compare, OnlyATieMayQuantizeEitherWay) {
  compute("1x3x1xf32", {1, 1.5, 1.4}, "1x2x1x!quant.uniform<i8:f32, 1.0>",
          "%0 = pool.sum %x window<size = [2]> : !x -> tensor<1x2x1xf32>"
          "%y = pool.quantize %0 : tensor<1x2x1xf32> -> !y");
  EXPECT_TRUE(accepts({2, 3}));
  EXPECT_TRUE(accepts({3, 3}));
  EXPECT_FALSE(accepts({4, 3}));
  EXPECT_FALSE(accepts({3, 2}));
}

TEST_F(Compare, AnErrorCarriesThroughLaterOps) {
  compute("1x2x1xf32", {1000, -999}, "1x1x1xf32",
          "%0 = pool.sum %x window<size = [2]> : !x -> !y"
          "%y = arith.mulf %0, %0 : !y");
  EXPECT_TRUE(accepts({1.04}));
  EXPECT_FALSE(accepts({1.05}));
}

TEST_F(Compare, OnlyCloseValuesMayTradeTheirIndices) {
  compute("1x4x1xf32", {1, 2, 1, 0}, "1x1x1xi64",
          "%0 = pool.sum %x window<size = [2]> : !x -> tensor<1x3x1xf32>"
          "%1, %y = pool.max_with_indices %0 window<size = [3]>"
          "    : tensor<1x3x1xf32> -> tensor<1x1x1xf32>, !y");
  EXPECT_TRUE(accepts({0}));
  EXPECT_TRUE(accepts({1}));
  EXPECT_FALSE(accepts({2}));
}

TEST_F(Compare, TypesMustMatch) {
  compute("1x2x1xf32", {0, 0}, "1x1x1xf32", kMax);
  EXPECT_FALSE(reference.compare({}).matches());
  EXPECT_EQ(reference.compare(makeTensor("1xf32", {0})).firstMismatch,
            "result 0 is a tensor<1xf32>, but should be a tensor<1x1x1xf32>");
}

TEST_F(Compare, ExpectedValuesGetTheSameAllowance) {
  compute("1x2x1xf32", {1000, -1000}, "1x1x1xf32", kSum);
  HostTensor zero = makeTensor(resultType, {0});
  EXPECT_TRUE(
      reference.compare(zero, makeTensor(resultType, {0.01})).matches());
  EXPECT_FALSE(
      reference.compare(zero, makeTensor(resultType, {0.1})).matches());
  HostTensor expected = makeTensor("2xf32", {1000, 0});
  EXPECT_TRUE(
      compareTensors(makeTensor("2xf32", {1000, 0.009}), expected).matches());
  EXPECT_FALSE(
      compareTensors(makeTensor("2xf32", {1000, 0.011}), expected).matches());
  EXPECT_FALSE(compareTensors(makeTensor("1xi8", {1}), makeTensor("1xi8", {2}))
                   .matches());
}
