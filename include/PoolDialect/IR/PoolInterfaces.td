//===- PoolInterfaces.td - Interfaces of the pool dialect -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_IR_POOLINTERFACES_TD
#define POOLDIALECT_IR_POOLINTERFACES_TD

include "mlir/IR/OpBase.td"

class Pool_OptionalMethod<string description, string type, string name>
    : InterfaceMethod<description, type, name, (ins), "", "return {};">;

def PoolingOpInterface : OpInterface<"PoolingOpInterface"> {
  let cppNamespace = "::mlir::pool";
  let description = [{
    A named pooling op. A setting that an op does not have reads as null or
    false, so that one piece of code can serve all of them.
  }];
  let methods = [
    InterfaceMethod<"Returns the tensor that is pooled.",
      "::mlir::TypedValue<::mlir::RankedTensorType>", "getInput">,
    InterfaceMethod<"Returns the pooled axes of the input, ascending.",
      "::llvm::SmallVector<int64_t>", "getPooledAxes", (ins), "", [{
        return ::mlir::pool::getSpatialAxes($_op.getInput().getType().getRank(),
                                            $_op.getChannelsFirst());
      }]>,
    Pool_OptionalMethod<"Returns the sliding window, if the op has one.",
      "::mlir::pool::WindowAttr", "getWindowAttr">,
    Pool_OptionalMethod<"Returns the clamp on the result, if there is one.",
      "::mlir::pool::ClampAttr", "getClampAttr">,
    Pool_OptionalMethod<"Returns whether channels precede the spatial axes.",
      "bool", "getChannelsFirst">,
    Pool_OptionalMethod<"Returns whether the divisor counts padding.",
      "bool", "getCountIncludePad">,
    Pool_OptionalMethod<"Returns whether NaN loses every comparison.",
      "bool", "getIgnoreNan">,
  ];
}

#endif // POOLDIALECT_IR_POOLINTERFACES_TD
