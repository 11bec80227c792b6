// RUN: tile-opt %s --tile-map --split-input-file --verify-diagnostics

func.func private @elsewhere()

func.func @no_body() {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{a program cannot call 'elsewhere', which has no body}}
    func.call @elsewhere() : () -> ()
  }
  return
}

// -----

func.func @recursive() {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{a program cannot call 'recursive', which is recursive}}
    func.call @recursive() : () -> ()
  }
  return
}

// -----

func.func @two_dtypes(%X: memref<?x?xf32>) attributes {tile.program} {
  %narrow = tile.symbol "n" : i32
  // expected-error @below {{the dynamic size n has two dtypes}}
  %wide = tile.symbol "n" : i64
  tile.bind %X sizes(%narrow, %wide : i64) : memref<?x?xf32>
  return
}

// -----

func.func @square_size(%X: memref<?xf32>) attributes {tile.program} {
  // expected-error @below {{cannot tell n from the inputs}}
  %n = tile.symbol "n" : i32
  %square = arith.muli %n, %n : i32
  tile.bind %X sizes(%square) : memref<?xf32>
  return
}

// -----

func.func private @callee(%X: memref<?xf32>) attributes {tile.program} {
  %n = tile.symbol "n" : i32
  %twice = arith.addi %n, %n : i32
  tile.bind %X sizes(%twice) : memref<?xf32>
  return
}

func.func @size_of_a_callee(%X: memref<?xf32>) {
  // expected-error @below {{cannot call 'callee': n is not on its own a size of one of its tensors}}
  call @callee(%X) : (memref<?xf32>) -> ()
  return
}

// -----

func.func @dimension_from_the_caller(%X: memref<?xf32>, %dim: index) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects a constant dimension of its buffer}}
    %n = memref.dim %X, %dim : memref<?xf32>
  }
  return
}

// -----

func.func @view_that_depends_on_the_block(%X: memref<?xf32>) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects sizes that follow from the program's parameters}}
    %v = tile.view %X sizes(%bx) : memref<?xf32> to memref<?xi32>
    %zero = arith.constant 0 : i32
    tile.fill %v, %zero : memref<?xi32>
  }
  return
}

// -----

// expected-error @below {{Y is an output, so it must be a contiguous tensor}}
func.func @strided_output(%Y: memref<4xf32, strided<[2]>> {tile.result = 0}) attributes {tile.program} {
  return
}

// -----

func.func @unbounded_move(%X: memref<?xf32>, %n: i32, %at: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %from = tile.slice %X[%at] dims [0] sizes(%n) : memref<?xf32> to !tile.slice<?xf32>
    %to = tile.slice %X[%bx] dims [0] sizes(%n) : memref<?xf32> to !tile.slice<?xf32>
    // expected-error @below {{cannot move a region of unbounded size within X}}
    tile.scan add %from to %to dim(0) : !tile.slice<?xf32> to !tile.slice<?xf32>
  }
  return
}

// -----

func.func @dynamic_view_of_a_shared_tile(%n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %a = tile.alloc : memref<4xf32, #tile.scope<shared>>
    // expected-error @below {{a tile and its view must both have static shapes}}
    %v = tile.view %a sizes(%n) : memref<4xf32, #tile.scope<shared>> to memref<?xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @dynamic_tile_across_launches(%n: i32, %x: f32) {
  tile.kernel (%bx) in (2) threads(64) {
    %a = tile.alloc_dynamic sizes(%n) : memref<?xf32, #tile.scope<shared>>
    tile.fill %a, %x : memref<?xf32, #tile.scope<shared>>
    // expected-error @below {{has a dynamic shape, so it cannot be used on both sides}}
    tile.grid_barrier
    tile.fill %a, %x : memref<?xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @odd_rows_at_an_address(%Table: memref<2xi64>, %Y: memref<4xi4>) {
  tile.kernel (%bx) in (1) threads(1) {
    %one = arith.constant 1 : i32
    %address = tile.load %Table[%bx] : memref<2xi64>
    %n = tile.load %Table[%one] : memref<2xi64>
    // expected-error @below {{at an address needs an even last dimension}}
    %X = tile.tensor_at %address sizes(%n : i64) : memref<?xi4>
    %x = tile.load %X[%one] : memref<?xi4>
    tile.store %x, %Y[%one] : memref<4xi4>
  }
  return
}
