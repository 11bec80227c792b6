// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @symbol_in_kernel() {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{must stand directly in a function, outside kernels}}
    %n = tile.symbol "n" : i32
  }
  return
}

// -----

func.func @bind_of_output(%n: i32) {
  %Y = tile.empty sizes(%n) : memref<?xf32>
  // expected-error @below {{expects an argument of the function}}
  tile.bind %Y sizes(%n) : memref<?xf32>
  return
}

// -----

func.func @bound_twice(%X: memref<?xf32> {tile.name = "X"}, %n: i32) {
  // expected-error @below {{binds X twice}}
  tile.bind %X sizes(%n) : memref<?xf32>
  tile.bind %X sizes(%n) : memref<?xf32>
  return
}

// -----

func.func @size_missing(%X: memref<?x?xf32>, %n: i32) {
  // expected-error @below {{expects 2 dynamic sizes, but got 1}}
  tile.bind %X sizes(%n) : memref<?x?xf32>
  return
}

// -----

func.func @stride_missing(%X: memref<4xf32, strided<[?]>>) {
  // expected-error @below {{expects 1 dynamic strides, but got 0}}
  tile.bind %X : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @empty_tile() {
  // expected-error @below {{expects a row-major global tensor}}
  %Y = tile.empty : memref<4xf32, #tile.scope<shared>>
  return
}

// -----

func.func @alloc_outside_kernel() {
  // expected-error @below {{must be inside a 'tile.kernel'}}
  %a = tile.alloc : memref<4xf32, #tile.scope<shared>>
  return
}

// -----

func.func @alloc_of_tensor() {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects a row-major shared, fragment or local tile of static shape}}
    %a = tile.alloc : memref<4xf32>
  }
  return
}

// -----

func.func @bytes_overflow() {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects a tile of at most 1 GiB, but it is 4294967296x4294967296}}
    %big = tile.alloc : memref<4294967296x4294967296xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @view_of_strided(%X: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{expects contiguous buffers}}
  %v = tile.view %X : memref<4xf32, strided<[2]>> to memref<4xi32>
  return
}

// -----

func.func @view_in_other_scope(%X: memref<4xf32>) {
  // expected-error @below {{cannot change a buffer's scope}}
  %v = tile.view %X : memref<4xf32> to memref<4xf32, #tile.scope<shared>>
  return
}

// -----

func.func @view_of_other_size(%X: memref<4xf32> {tile.name = "X"}) {
  // expected-error @below {{expects the same number of bytes, but X is 4 float32 and the view is 2x2 uint16}}
  %v = tile.view %X : memref<4xf32> to memref<2x2xui16>
  return
}

// -----

func.func @dynamic_view_of_tile(%n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %a = tile.alloc : memref<4xf32, #tile.scope<local>>
    // expected-error @below {{expects a static shape for the view of a tile}}
    %v = tile.view %a sizes(%n) : memref<4xf32, #tile.scope<local>> to memref<?xf32, #tile.scope<local>>
  }
  return
}

// -----

func.func @index_missing(%X: memref<4x4xf32> {tile.name = "X"}) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects one index for each dimension, but X has rank 2 and got 1}}
    %x = tile.load %X[%bx] : memref<4x4xf32>
  }
  return
}

// -----

func.func @slice_of_other_type(%X: memref<4xf32>) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{cannot change the element type}}
    %s = tile.slice %X[%bx] dims [0] : memref<4xf32> to !tile.slice<4xi32>
  }
  return
}

// -----

func.func @slice_transposed(%X: memref<4x4xf32>) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects ascending dimensions of the buffer, but got 1, 0}}
    %s = tile.slice %X[%bx, %bx] dims [1, 0] : memref<4x4xf32> to !tile.slice<4x4xf32>
  }
  return
}

// -----

func.func @slice_of_other_rank(%X: memref<4x4xf32>) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects one of dims for each dimension of the slice}}
    %s = tile.slice %X[%bx, %bx] dims [1] : memref<4x4xf32> to !tile.slice<4x4xf32>
  }
  return
}

// -----

func.func @bits_of_floats(%X: memref<4xf32>, %x: f32) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects integers for 'or', but got float32}}
    %old = tile.atomic or %x, %X[%bx] : memref<4xf32>
  }
  return
}
