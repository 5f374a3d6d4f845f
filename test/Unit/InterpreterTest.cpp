//===- InterpreterTest.cpp - Tests of the ops around a pool ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Reference/Interpreter.h"

#include "FunctionTest.h"

using namespace mlir;
using namespace mlir::pool;

using Values = std::vector<double>;

namespace {
class Interpreter : public FunctionTest {
protected:
  /// Returns the elements of all results, one after the other.
  Values run(const Twine &source, ArrayRef<HostTensor> inputs = {}) {
    FailureOr<SmallVector<HostTensor>> results =
        interpret(parse(source), inputs);
    Values values;
    if (succeeded(results))
      for (const HostTensor &result : *results)
        for (int64_t offset : llvm::seq(result.getNumElements()))
          values.push_back(result.isFloat() ? result.getFloat(offset)
                                            : result.getInteger(offset));
    return values;
  }

  /// Applies `op` to two constants of `type`.
  double apply(StringRef op, StringRef type, StringRef lhs, StringRef rhs) {
    return run("!t = " + type + " func.func @f() -> !t { %x = arith.constant " +
               lhs + " : !t %y = arith.constant " + rhs + " : !t %z = " + op +
               " %x, %y : !t return %z : !t }")
        .at(0);
  }
};
} // namespace

TEST_F(Interpreter, IntegersWrapAndHaveTwoReadings) {
  EXPECT_EQ(apply("arith.addi", "i8", "100", "100"), -56);
  EXPECT_EQ(apply("arith.divsi", "i8", "-7", "2"), -3);
  EXPECT_EQ(apply("arith.divui", "i8", "-7", "2"), 124);
  EXPECT_EQ(apply("arith.floordivsi", "i8", "-7", "2"), -4);
  EXPECT_EQ(apply("arith.ceildivsi", "index", "7", "2"), 4);
  EXPECT_EQ(apply("arith.maxsi", "i16", "-1", "2"), 2);
  EXPECT_EQ(apply("arith.maxui", "i16", "-1", "2"), -1);
  EXPECT_EQ(apply("arith.shrui", "i8", "-128", "1"), 64);
  EXPECT_EQ(apply("arith.shrsi", "i8", "-128", "1"), -64);
  EXPECT_EQ(apply("arith.remsi", "i64", "9007199254740993", "2"), 1);
}

TEST_F(Interpreter, FloatsRoundToTheirType) {
  EXPECT_EQ(apply("arith.addf", "f16", "2048.0", "1.0"), 2048);
  EXPECT_EQ(apply("arith.divf", "f32", "1.0", "3.0"), 1.0f / 3);
  EXPECT_EQ(apply("math.powf", "f64", "9.0", "0.5"), 3);
  EXPECT_EQ(apply("arith.maxnumf", "f32", "0x7FC00000", "1.0"), 1);
  EXPECT_TRUE(std::isnan(apply("arith.maximumf", "f32", "0x7FC00000", "1.0")));
}

TEST_F(Interpreter, ComparesSelectsAndConverts) {
  EXPECT_EQ(run(R"(
    func.func @f(%x: tensor<2xi8>) -> (tensor<2xf32>, tensor<2xi32>) {
      %signed = arith.sitofp %x : tensor<2xi8> to tensor<2xf32>
      %unsigned = arith.uitofp %x : tensor<2xi8> to tensor<2xf32>
      %differ = arith.cmpf olt, %signed, %unsigned : tensor<2xf32>
      %half = arith.constant dense<0.5> : tensor<2xf32>
      %y = arith.select %differ, %unsigned, %half : tensor<2xi1>, tensor<2xf32>
      %mask = arith.extsi %differ : tensor<2xi1> to tensor<2xi32>
      return %y, %mask : tensor<2xf32>, tensor<2xi32>
    })",
                makeTensor("2xi8", {-1, 1})),
            (Values{255, 0.5, -1, 0}));
}

TEST_F(Interpreter, MovesElements) {
  // Padding gives [[1, 2, 3], [4, 5, 6], [20, 21, 22]].
  EXPECT_EQ(run(R"(
    !any = tensor<?x?xi32>
    func.func @f(%x: tensor<6xi32>) -> tensor<?xi32> {
      %c0 = arith.constant 0 : index
      %c3 = arith.constant 3 : index
      %0 = tensor.expand_shape %x [[0, 1]] output_shape [2, 3]
          : tensor<6xi32> into tensor<2x3xi32>
      %1 = tensor.cast %0 : tensor<2x3xi32> to !any
      %2 = tensor.pad %1 low[0, 0] high[1, 0] {
      ^bb0(%row: index, %column: index):
        %sum = affine.apply affine_map<(i, j) -> (10 * i + j)>(%row, %column)
        %value = arith.index_cast %sum : index to i32
        tensor.yield %value : i32
      } : !any to !any
      %rows = tensor.dim %2, %c0 : !any
      %init = tensor.empty(%c3, %rows) : !any
      %3 = linalg.transpose ins(%2 : !any) outs(%init : !any) permutation = [1, 0]
      %4 = tensor.extract_slice %3[0, 0] [2, %rows] [2, 1] : !any to tensor<2x?xi32>
      %5 = tensor.collapse_shape %4 [[0, 1]] : tensor<2x?xi32> into tensor<?xi32>
      return %5 : tensor<?xi32>
    })",
                makeTensor("6xi32", {1, 2, 3, 4, 5, 6})),
            (Values{1, 4, 20, 3, 6, 22}));
}

TEST_F(Interpreter, MakesTensors) {
  EXPECT_EQ(run(R"(
    !t = tensor<2xi8>
    !codes = tensor<2x!quant.uniform<u8:f32, 1.0>>
    func.func @f() -> (!codes, !t, !t, !t) {
      %blob = arith.constant dense_resource<blob> : !t
      %codes = quant.scast %blob : !t to !codes
      %c1 = arith.constant 1 : index
      %last = tensor.extract %blob[%c1] : !t
      %splat = tensor.splat %last : !t
      %fill = linalg.fill ins(%last : i8) outs(%blob : !t) -> !t
      %iota = call @iota() : () -> !t
      return %codes, %splat, %fill, %iota : !codes, !t, !t, !t
    }
    func.func @iota() -> !t {
      %0 = tensor.generate {
      ^bb0(%i: index):
        %value = arith.index_cast %i : index to i8
        tensor.yield %value : i8
      } : !t
      return %0 : !t
    }
    {-# dialect_resources: {builtin: {blob: "0x0100000007FE"}} #-})"),
            (Values{7, 254, -2, -2, -2, -2, 0, 1}));
}

TEST_F(Interpreter, AHugeWindowCostsNoMoreThanItsInput) {
  EXPECT_EQ(run(R"(
    func.func @f(%x: tensor<1x2x1xi8>) -> tensor<1x2x1xi8> {
      %y = pool.avg %x window<size = [1000000000000000], padding = same>
          : tensor<1x2x1xi8> -> tensor<1x2x1xi8>
      return %y : tensor<1x2x1xi8>
    })",
                makeTensor("1x2x1xi8", {2, 4})),
            (Values{3, 3}));
}

TEST_F(Interpreter, ReportsWhatItCannotCompute) {
  run(R"(func.func @f() { pool.opaque "CONV_2D"() : () -> () return })");
  EXPECT_EQ(errors, "the reference interpreter cannot compute 'CONV_2D'");
  EXPECT_FALSE(isInterpretable(
      &module->getBody()->front().getRegion(0).front().front()));

  run("func.func @f() { call @f() : () -> () return }");
  EXPECT_TRUE(hasError("deeper than the limit of 256 calls"));
  run("func.func @f() { %0 = tensor.empty() : tensor<9999999999xi8> return }");
  EXPECT_TRUE(hasError("larger than the limit of 4 GiB"));
  run("func.func @f() { %0 = arith.constant dense_resource<no> : tensor<2xi8> "
      "return }");
  EXPECT_TRUE(hasError("resource has 0 bytes, but 'tensor<2xi8>' needs 2"));
}

TEST_F(Interpreter, ReportsSizesThatDoNotFit) {
  StringRef add = R"(
    func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) {
      %0 = arith.addf %x, %y : tensor<?xf32>
      return
    })";
  HostTensor one = makeTensor("1xf32", {});
  run(add, one);
  EXPECT_TRUE(hasError("function 'f' takes 2 inputs, but got 1"));
  run(add, {one, makeTensor("1xf16", {})});
  EXPECT_TRUE(hasError("'tensor<?xf32>' turns out to be 'tensor<1xf16>'"));
  run(add, {one, makeTensor("2xf32", {})});
  EXPECT_TRUE(
      hasError("different shapes: 'tensor<1xf32>' and 'tensor<2xf32>'"));
}
