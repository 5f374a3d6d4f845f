// RUN: pool-opt %s --split-input-file --verify-diagnostics

func.func @axes_descend(%x: tensor<4x4xf32>, %y: tensor<1x1xf32>) {
  // expected-error @below {{'axes' must ascend from 0 to below the rank 2, but has 0}}
  %0 = pool.reduce_window add axes = [1, 0] ins(%x : tensor<4x4xf32>) outs(%y : tensor<1x1xf32>)
      map { ^bb0(%p: i32, %e: f32): pool.yield %e : f32 }
      finish { ^bb0(%s: f32, %t: i32, %c: i32): pool.yield %s : f32 } -> tensor<1x1xf32>
  return
}

// -----

func.func @output_shape(%x: tensor<4xf32>, %y: tensor<4xf32>) {
  // expected-error @below {{must have the shape of 'tensor<3xf32>', but one is 'tensor<4xf32>'}}
  %0 = pool.reduce_window add axes = [0] window<size = [2]> ins(%x : tensor<4xf32>) outs(%y : tensor<4xf32>)
      map { ^bb0(%p: i32, %e: f32): pool.yield %e : f32 }
      finish { ^bb0(%s: f32, %t: i32, %c: i32): pool.yield %s : f32 } -> tensor<4xf32>
  return
}

// -----

func.func @tensor_and_buffer(%x: tensor<4xf32>, %y: memref<1xf32>) {
  // expected-error @below {{takes tensors or buffers, but not both}}
  pool.reduce_window add axes = [0] ins(%x : tensor<4xf32>) outs(%y : memref<1xf32>)
      map { ^bb0(%p: i32, %e: f32): pool.yield %e : f32 }
      finish { ^bb0(%s: f32, %t: i32, %c: i32): pool.yield %s : f32 }
  return
}

// -----

func.func @yielded_type(%x: memref<4xf32>, %y: memref<1xf32>) {
  // expected-error @below {{the map region must yield 'f32'}}
  pool.reduce_window add axes = [0] ins(%x : memref<4xf32>) outs(%y : memref<1xf32>)
      map { ^bb0(%p: i32, %e: f32): pool.yield %p : i32 }
      finish { ^bb0(%s: f32, %t: i32, %c: i32): pool.yield %s : f32 }
  return
}

// -----

func.func @load_in_region(%x: memref<4xf32>, %y: memref<1xf32>, %z: memref<f32>) {
  pool.reduce_window add axes = [0] ins(%x : memref<4xf32>) outs(%y : memref<1xf32>) map {
  ^bb0(%p: i32, %e: f32):
    // expected-error @below {{is not an elementwise op on scalars}}
    %0 = memref.load %z[] : memref<f32>
    pool.yield %0 : f32
  } finish { ^bb0(%s: f32, %t: i32, %c: i32): pool.yield %s : f32 }
  return
}

// -----

func.func @combiner(%x: memref<4xf32>, %y: memref<1xf32>) {
  // expected-error @below {{cannot combine values of 'f32' by max_unsigned}}
  pool.reduce_window max_unsigned axes = [0] ins(%x : memref<4xf32>) outs(%y : memref<1xf32>)
      map { ^bb0(%p: i32, %e: f32): pool.yield %e : f32 }
      finish { ^bb0(%s: f32, %t: i32, %c: i32): pool.yield %s : f32 }
  return
}
