//===- StructuredOps.td - The op under the named pools --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef POOLDIALECT_IR_STRUCTUREDOPS_TD
#define POOLDIALECT_IR_STRUCTUREDOPS_TD

include "PoolDialect/IR/PoolAttrs.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Pool_TensorOrMemRef : AnyTypeOf<[AnyRankedTensor, AnyMemRef]>;

def Pool_ReduceWindowOp : Pool_Op<"reduce_window", [
    AttrSizedOperandSegments, DestinationStyleOpInterface,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                              ["reifyResultShapes"]>]> {
  let summary = "Maps, combines and finishes the elements of each window";
  let description = [{
    The structured op that the named pools expand to, on tensors or on buffers
    of floats and signless integers. `window` slides along `axes`. Without one
    the windows are adaptive: they follow from the sizes of the outputs, and an
    axis that the outputs lack is reduced whole.

    The `map` region turns one element of each input into a value to combine.
    Its first argument is the element's position: its row-major offset among
    the elements that share its indices before the first pooled axis.

    The `finish` region turns the combined value into one element of each
    output. After that value it takes the window's number of taps inside the
    input, its number of cells inside the padded input, and one element of
    each of the `extras`, which have the outputs' shape.

    Both regions hold only elementwise ops on scalars. Outputs are written
    whole and never read, and share no memory with another operand.

    ```mlir
    %y = pool.reduce_window add axes = [1] window<size = [3], padding = same>
        ins(%x : tensor<1x8x4xf32>) outs(%init : tensor<1x8x4xf32>)
        map {
        ^bb0(%position: i32, %element: f32):
          pool.yield %element : f32
        } finish {
        ^bb0(%sum: f32, %taps: i32, %cells: i32):
          %divisor = arith.sitofp %taps : i32 to f32
          %average = arith.divf %sum, %divisor : f32
          pool.yield %average : f32
        } -> tensor<1x8x4xf32>
    ```
  }];
  let arguments = (ins Pool_CombinerAttr:$combiner, DenseI64ArrayAttr:$axes,
                       OptionalAttr<Pool_WindowAttr>:$window,
                       Variadic<Pool_TensorOrMemRef>:$inputs,
                       Variadic<Pool_TensorOrMemRef>:$extras,
                       Variadic<Pool_TensorOrMemRef>:$outputs);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$map, SizedRegion<1>:$finish);
  let assemblyFormat = [{
    $combiner `axes` `=` $axes (`window` `` $window^)?
    `ins` `(` $inputs `:` type($inputs) `)`
    (`extras` `(` $extras^ `:` type($extras) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)` attr-dict-with-keyword
    `map` $map `finish` $finish (`->` type($results)^)?
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The number of region arguments that precede the operands' elements.
    static constexpr unsigned kLeadingMapArguments = 1;
    static constexpr unsigned kLeadingFinishArguments = 3;

    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getOutputsMutable();
    }
    ::mlir::Type getAccumulatorType() {
      return getFinish().getArgument(0).getType();
    }
    ::mlir::BlockArgument getPosition() { return getMap().getArgument(0); }
    ::mlir::BlockArgument getTaps() { return getFinish().getArgument(1); }
    ::mlir::BlockArgument getCells() { return getFinish().getArgument(2); }

    /// Returns whether the outputs lack the pooled axes.
    bool dropsAxes();

    /// Returns the accumulator value that the combiner leaves others alone by.
    ::mlir::TypedAttr getIdentity();
  }];
}

def Pool_YieldOp : Pool_Op<"yield", [
    Pure, ReturnLike, Terminator, HasParent<"ReduceWindowOp">]> {
  let summary = "Ends a region of `pool.reduce_window`";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // POOLDIALECT_IR_STRUCTUREDOPS_TD
