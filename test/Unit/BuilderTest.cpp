//===- BuilderTest.cpp - Tests of the ops' builders -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionTest.h"
#include "PoolDialect/Transforms/InferShapes.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::pool;

namespace {
class Builders : public FunctionTest {
protected:
  Builders() {
    function = parse(
        "func.func @f(%x: tensor<1x4x3x1xf32>, %y: tensor<*xf32>) { return }");
    builder.setInsertionPointToStart(&function.front());
    input = function.getArgument(0);
  }

  WindowAttr getChecked(ArrayRef<int64_t> size, ArrayRef<int64_t> strides) {
    auto report = [&] { return emitError(loc); };
    return WindowAttr::getChecked(function_ref<InFlightDiagnostic()>(report),
                                  &context, size, strides);
  }

  OpBuilder builder{&context};
  Location loc = builder.getUnknownLoc();
  func::FuncOp function;
  Value input;
};

using FixInputShapes = FunctionTest;
} // namespace

TEST_F(Builders, InferTheResult) {
  auto valid = WindowAttr::get(&context, {2, 2}, {2, 2});
  auto same = WindowAttr::get(&context, {2, 2}, {2, 2}, Padding::SameUpper);
  EXPECT_EQ(AvgOp::create(builder, loc, input, valid).getType().getShape(),
            ArrayRef<int64_t>({1, 2, 1, 1}));
  EXPECT_EQ(L2Op::create(builder, loc, input, same).getType().getShape(),
            ArrayRef<int64_t>({1, 2, 2, 1}));
  EXPECT_TRUE(succeeded(verify(function)));
}

TEST_F(Builders, InferenceWithoutALocationIsSilent) {
  MaxOp::Properties properties;
  properties.setWindow(WindowAttr::get(&context, {2, 5}));
  SmallVector<Type> types;
  EXPECT_TRUE(succeeded(MaxOp::inferReturnTypes(&context, std::nullopt, input,
                                                {}, &properties, {}, types)));
  EXPECT_EQ(types,
            SmallVector<Type>{UnrankedTensorType::get(builder.getF32Type())});
  EXPECT_EQ(errors, "");
}

TEST_F(Builders, W3RefusesAZeroStride) {
  EXPECT_FALSE(getChecked({2}, {0}));
  EXPECT_EQ(
      errors,
      "'strides' must be at least 1, but is 0 on spatial axis 0 (rule W3)");
}

TEST_F(Builders, W5RefusesAnOverflow) {
  EXPECT_FALSE(getChecked({INT64_MAX}, {INT64_MAX}));
  EXPECT_TRUE(hasError("(rule W5)"));
}

TEST_F(Builders, S1ReportsAnUnrankedInput) {
  MaxOp::create(builder, loc, function.getArgument(1),
                WindowAttr::get(&context, {2}));
  EXPECT_TRUE(hasError("(rule S1)"));
  EXPECT_TRUE(failed(verify(function)));
}

TEST_F(Builders, S2ReportsAWindowThatDoesNotFit) {
  MaxOp::create(builder, loc, input, WindowAttr::get(&context, {2, 5}));
  EXPECT_EQ(errors,
            "window of 5 (size 5, dilation 1) exceeds the padded size 3 "
            "of axis 2 (rule S2)");
  EXPECT_TRUE(failed(verify(function)));
}

TEST_F(Builders, M1ReportsAnAxis) {
  MeanOp::create(builder, loc, input, ArrayRef<int64_t>{4}, false, ClampAttr());
  EXPECT_TRUE(hasError("(rule M1)"));
  EXPECT_TRUE(failed(verify(function)));
}

static constexpr StringLiteral kDynamicPool = R"(
  func.func @f(%x: tensor<?x?x2xf32>) -> tensor<?x?x2xf32> {
    %y = pool.max %x window<size = [3]> : tensor<?x?x2xf32> -> tensor<?x?x2xf32>
    return %y : tensor<?x?x2xf32>
  })";

TEST_F(FixInputShapes, ReachesTheSignature) {
  func::FuncOp function = parse(kDynamicPool);
  ASSERT_TRUE(succeeded(fixInputShapes(function, {{1, 7, 2}})));
  EXPECT_EQ(function.getFunctionType(),
            parseType("(tensor<1x7x2xf32>) -> tensor<1x5x2xf32>", &context));
}

TEST_F(FixInputShapes, RefusesShapesThatDoNotFit) {
  EXPECT_TRUE(failed(fixInputShapes(parse(kDynamicPool), {{1, 7, 3}})));
  EXPECT_TRUE(hasError("as input 0, which cannot have the shape [1, 7, 3]"));
  EXPECT_TRUE(failed(fixInputShapes(parse(kDynamicPool), {{1, 2, 2}})));
  EXPECT_TRUE(hasError("(rule S2)"));
}
