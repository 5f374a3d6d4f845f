//===- NpyTest.cpp - Tests of .npy files that are refused -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolDialect/Support/Npy.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::pool;

static std::string makeFile(StringRef dtype, StringRef shape, size_t bytes) {
  std::string header = ("{'descr': " + dtype +
                        ", 'fortran_order': False, 'shape': " + shape + "}\n")
                           .str();
  return std::string("\x93NUMPY\1\0", 8) + char(header.size()) +
         char(header.size() >> 8) + header + std::string(bytes, '\0');
}

static std::string getError(StringRef file, StringRef type = "tensor<*xf32>") {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<quant::QuantDialect>();
  return toString(
      readNpy({file, "x.npy"}, cast<TensorType>(parseType(type, &context)))
          .takeError());
}

TEST(Npy, SaysHowToConvert) {
  EXPECT_EQ(
      getError(makeFile("'<f8'", "(2,)", 16), "tensor<2xf32>"),
      "x.npy: holds float64, but tensor<2xf32> needs float32; convert the "
      "array with .astype(numpy.float32) before saving it");
  EXPECT_EQ(getError(makeFile("'<i8'", "(2,)", 16), "tensor<2xui8>"),
            "x.npy: holds int64, but tensor<2xui8> needs uint8; convert the "
            "array with .astype(numpy.uint8) before saving it");
  EXPECT_TRUE(StringRef(getError(makeFile("'<f4'", "(2,)", 8),
                                 "tensor<2x!quant.uniform<i8:f32, 1.0>>"))
                  .contains("takes its int8 codes"));
}

TEST(Npy, ChecksTheShape) {
  std::string file = makeFile("'<f4'", "(2L, 3L)", 24);
  EXPECT_EQ(getError(file, "tensor<?x3xf32>"), "");
  EXPECT_EQ(getError(file, "tensor<3x?xf32>"),
            "x.npy: has shape (2, 3), but tensor<3x?xf32> is needed");
}

TEST(Npy, NamesForeignFiles) {
  EXPECT_EQ(getError("1.0, 2.0\n"),
            "x.npy: is not a .npy file; save the array with numpy.save");
  EXPECT_TRUE(StringRef(getError("PK\3\4")).contains(".npz"));
  EXPECT_TRUE(
      StringRef(getError(makeFile("'|O'", "()", 0))).contains("objects"));
  EXPECT_TRUE(StringRef(getError(makeFile("[('a', '<f4')]", "()", 4)))
                  .contains("structured"));
  std::string file = makeFile("'<f4'", "()", 4);
  file[6] = 4;
  EXPECT_EQ(getError(file),
            "x.npy: has .npy version 4, but only 1 to 3 are known");
}

TEST(Npy, RefusesEveryCutCopy) {
  std::string file = makeFile("'<f4'", "(2, 3)", 24);
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_NE(getError(StringRef(file).take_front(size)), "") << size;
}

TEST(Npy, RefusesSizesBeforeAllocating) {
  for (StringRef shape : {"(1073741825,)", "(4294967296, 4294967296)",
                          "(4294967296, 4294967296, 0)"})
    EXPECT_TRUE(
        StringRef(getError(makeFile("'<f4'", shape, 0))).contains("4 GiB"));
  EXPECT_TRUE(StringRef(getError(makeFile("'<f4'", "(1073741824,)", 0)))
                  .contains("is cut short"));
  for (StringRef shape : {"(-1,)", "(99999999999999999999,)"})
    EXPECT_EQ(getError(makeFile("'<f4'", shape, 0)),
              "x.npy: the .npy header is damaged: expected a size");
  std::string ones = "(";
  for (int axis = 0; axis < 64; ++axis)
    ones += "1, ";
  EXPECT_EQ(getError(makeFile("'<f4'", ones + ")", 4)), "");
  EXPECT_EQ(getError(makeFile("'<f4'", ones + "1)", 4)),
            "x.npy: has more axes than the limit of 64");
}
