//===- ShapeInference.cpp - Result shapes of the named pools --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PoolingOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::pool;
using pool::detail::ErrorEmitter;
using pool::detail::ShapeSpec;

/// Returns what `pool.max_unpool` adds to its input size times the stride.
static int64_t getUnpoolMargin(const WindowAxis &axis) {
  return axis.isSame()
             ? 0
             : axis.getSpan() - axis.stride - axis.padBefore - axis.padAfter;
}

static FailureOr<int64_t> inferWindowCount(const WindowAxis &window,
                                           int64_t input, int64_t axis,
                                           ErrorEmitter emitError) {
  std::optional<AxisExtents<int64_t>> extents = resolveAxis(window, input);
  if (!extents)
    return emitError() << "size " << input << " of axis " << axis
                       << " overflows 64 bits with the window (rule S4)";
  if (extents->output >= 1)
    return extents->output;
  if (input == 0)
    return emitError() << "axis " << axis
                       << " is empty, so no window fits (rule S2)";
  return emitError() << "window of " << window.getSpan() << " (size "
                     << window.size << ", dilation " << window.dilation
                     << ") exceeds the padded size "
                     << input + window.padBefore + window.padAfter
                     << " of axis " << axis << " (rule S2)";
}

static FailureOr<int64_t> inferUnpooledSize(const WindowAxis &window,
                                            int64_t input, int64_t axis,
                                            ErrorEmitter emitError) {
  std::optional<int64_t> size =
      llvm::checkedMulAdd(input, window.stride, getUnpoolMargin(window));
  if (!size)
    return emitError() << "size " << input << " of axis " << axis
                       << " overflows 64 bits with the window (rule S4)";
  if (*size < 1)
    return emitError() << "the unpooled size of axis " << axis << " is "
                       << *size << ", but must be at least 1 (rule S2)";
  return *size;
}

SmallVector<int64_t> pool::detail::normalizeAxes(ArrayRef<int64_t> axes,
                                                 int64_t rank) {
  return llvm::filter_to_vector(llvm::seq(rank), [&](int64_t axis) {
    return llvm::is_contained(axes, axis) ||
           llvm::is_contained(axes, axis - rank);
  });
}

/// Returns `sizes` with the mean's axes dropped or replaced by `one`.
template <typename T>
static SmallVector<T> reduceAxes(const ShapeSpec &spec, ArrayRef<T> sizes,
                                 T one) {
  SmallVector<int64_t> axes =
      pool::detail::normalizeAxes(spec.axes, sizes.size());
  SmallVector<T> result;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      result.push_back(size);
    else if (spec.keepDims)
      result.push_back(one);
  }
  return result;
}

static LogicalResult verifySpatialRank(const ShapeSpec &spec, int64_t rank,
                                       ErrorEmitter emitError) {
  if (rank < 3 || rank > 5)
    return emitError() << "the input needs a batch axis, a channel axis and 1 "
                          "to 3 spatial axes, but has rank "
                       << rank << " (rule S1)";
  if (WindowAttr window = spec.window) {
    // A builder's window has not been through the parser's checks.
    if (failed(WindowAttr::verify(emitError, window.getSize(),
                                  window.getStrides(), window.getDilations(),
                                  window.getPadding(), window.getPadBefore(),
                                  window.getPadAfter(), window.getCeilMode())))
      return failure();
    if (window.getRank() != rank - 2)
      return emitError() << "the window has " << window.getRank()
                         << " axes, but the input has " << rank - 2
                         << " spatial axes (rule S1)";
  }
  if (spec.outputSize &&
      static_cast<int64_t>(spec.outputSize->size()) != rank - 2)
    return emitError() << "'output_size' has " << spec.outputSize->size()
                       << " entries, but the input has " << rank - 2
                       << " spatial axes (rule S1)";
  return success();
}

FailureOr<SmallVector<int64_t>>
pool::detail::inferShape(const ShapeSpec &spec, ErrorEmitter emitError) {
  auto input = dyn_cast<RankedTensorType>(spec.input);
  if (!input)
    return emitError() << "the input must be a ranked tensor, but is "
                       << spec.input << " (rule S1)";
  int64_t rank = input.getRank();

  if (spec.kind == ShapeSpec::Mean) {
    for (int64_t axis : spec.axes)
      if (axis < -rank || axis >= rank)
        return emitError() << "axis " << axis << " is out of range for rank "
                           << rank << " (rule M1)";
    return reduceAxes<int64_t>(spec, input.getShape(), 1);
  }

  if (failed(verifySpatialRank(spec, rank, emitError)))
    return failure();
  SmallVector<int64_t> shape(input.getShape());
  for (auto [index, axis] :
       llvm::enumerate(getSpatialAxes(rank, spec.channelsFirst))) {
    if (spec.outputSize) {
      shape[axis] = (*spec.outputSize)[index];
      if (shape[axis] < 1)
        return emitError() << "'output_size' must be at least 1, but is "
                           << shape[axis] << " on axis " << axis
                           << " (rule S2)";
    } else if (ShapedType::isStatic(shape[axis])) {
      auto infer =
          spec.kind == ShapeSpec::Unpool ? inferUnpooledSize : inferWindowCount;
      FailureOr<int64_t> size =
          infer(spec.window.getAxis(index), shape[axis], axis, emitError);
      if (failed(size))
        return failure();
      shape[axis] = *size;
    }
  }
  return shape;
}

TensorType pool::detail::inferResultType(const ShapeSpec &spec,
                                         std::optional<Location> location) {
  FailureOr<SmallVector<int64_t>> shape = inferShape(spec, [&] {
    InFlightDiagnostic error =
        emitError(location.value_or(UnknownLoc::get(spec.input.getContext())));
    if (!location)
      error.abandon();
    return error;
  });
  Type element = getElementTypeOrSelf(spec.input);
  if (failed(shape))
    return UnrankedTensorType::get(element);
  return RankedTensorType::get(*shape, element);
}

bool pool::detail::areCompatibleResults(TypeRange lhs, TypeRange rhs) {
  return succeeded(verifyCompatibleShapes(lhs, rhs));
}

static Value buildUnpooledSize(OpBuilder &builder, Location loc,
                               const WindowAxis &window, OpFoldResult input) {
  auto constant = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  Value size = getValueOrCreateConstantIndexOp(builder, loc, input);
  size =
      builder.createOrFold<arith::MulIOp>(loc, size, constant(window.stride));
  size = builder.createOrFold<arith::AddIOp>(loc, size,
                                             constant(getUnpoolMargin(window)));
  return builder.createOrFold<arith::MaxSIOp>(loc, size, constant(0));
}

ReifiedRankedShapedTypeDims pool::detail::reifyShapes(PoolingOpInterface op,
                                                      const ShapeSpec &spec,
                                                      OpBuilder &builder) {
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, loc, op.getInput());
  if (spec.kind == ShapeSpec::Mean) {
    sizes = reduceAxes<OpFoldResult>(spec, sizes, builder.getIndexAttr(1));
  } else {
    for (auto [index, axis] : llvm::enumerate(op.getPooledAxes())) {
      OpFoldResult &size = sizes[axis];
      if (spec.outputSize)
        size = builder.getIndexAttr((*spec.outputSize)[index]);
      else if (spec.kind == ShapeSpec::Unpool)
        size =
            buildUnpooledSize(builder, loc, spec.window.getAxis(index), size);
      else
        size =
            resolveAxis(builder, loc, spec.window.getAxis(index), size).output;
    }
  }
  // The interface wants an attribute exactly where the type is static.
  ReifiedRankedShapedTypeDims shapes(op->getNumResults(), sizes);
  for (auto [shape, type] : llvm::zip_equal(shapes, op->getResultTypes())) {
    for (auto [size, declared] :
         llvm::zip_equal(shape, cast<ShapedType>(type).getShape())) {
      if (ShapedType::isStatic(declared))
        size = builder.getIndexAttr(declared);
      else
        size = getValueOrCreateConstantIndexOp(builder, loc, size);
    }
  }
  return shapes;
}
