// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @read_of_bits(%A: memref<?xi8>, %at: i32) {
  // expected-error @below {{cannot access memory as 'i1'}}
  %x = tile_machine.read %A[%at : i32] : memref<?xi8> -> i1
  return
}

// -----

func.func @short_mask(%A: memref<?xf32>, %at: i32, %mask: vector<2xi1>) {
  // expected-error @below {{expects one lane of 'vector<2xi1>' for each of 'vector<4xf32>'}}
  %x = tile_machine.read %A[%at : i32] mask(%mask : vector<2xi1>) : memref<?xf32> -> vector<4xf32>
  return
}

// -----

func.func @unaligned_stream(%A: memref<?xf32>, %at: i32, %x: vector<4xf32>) {
  // expected-error @below {{can stream only a whole aligned vector}}
  tile_machine.write %x, %A[%at : i32] streaming : vector<4xf32>, memref<?xf32>
  return
}

// -----

func.func @narrow_shape(%args: !tile.handle) {
  // expected-error @below {{cannot read 'shape' as 'i32'}}
  %n = tile_machine.argument %args[0] shape dim(0) : i32
  return
}

// -----

func.func @shape_without_dim(%args: !tile.handle) {
  // expected-error @below {{takes a dim for 'shape' and 'stride', and only them}}
  %n = tile_machine.argument %args[0] shape : i64
  return
}

// -----

func.func @no_status(%ok: i1) {
  // expected-error @below {{must stand directly in a function that returns i32}}
  tile_machine.require %ok, "no"
  return
}

// -----

func.func @no_callee(%n: i64) {
  // expected-error @below {{names @missing, which is not a function}}
  %status = tile_machine.launch @missing() blocks(%n) scratch(0) cost(1)
  return
}

// -----

func.func @callee_without_range(%n: i64) {
  // expected-error @below {{expects @callee_without_range to take ('i64', 'i64')}}
  %status = tile_machine.launch @callee_without_range() blocks(%n) scratch(0) cost(1)
  return
}

// -----

// expected-error @below {{'tile.name' must be a string}}
func.func private @name(memref<4xf32> {tile.name = 1})

// -----

// expected-error @below {{'tile.align' must be a non-negative integer}}
func.func private @alignment(memref<4xf32> {tile.align = -16})

// -----

// expected-error @below {{'tile.target' must be a #tile.target}}
module attributes {tile.target = "c"} {}
