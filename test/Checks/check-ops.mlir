// RUN: tile-opt %s --tile-check-ops --split-input-file --verify-diagnostics

func.func @foreign_op(%X: memref<4xf32>, %i: index) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{'memref.load' op cannot appear in a tile program}}
    %x = memref.load %X[%i] : memref<4xf32>
  }
  return
}

// -----

func.func @lowered_op() {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{'tile_machine.fence' op cannot appear in a tile program}}
    tile_machine.fence
  }
  return
}

// -----

func.func @two_results(%x: f32) attributes {tile.program} {
  // expected-error @below {{'math.sincos' op cannot appear in a tile program}}
  %sin, %cos = math.sincos %x : f32
  return
}

// -----

func.func @wide_product(%n: i32) attributes {tile.program} {
  // expected-error @below {{'arith.mului_extended' op cannot appear in a tile program}}
  %low, %high = arith.mului_extended %n, %n : i32
  return
}

// -----

func.func @scaled(%x: f16) attributes {tile.program} {
  // expected-error @below {{'arith.scaling_extf' op cannot appear in a tile program}}
  %y = arith.scaling_extf %x, %x : f16, f16 to f32
  return
}

// -----

func.func @other_rounding(%x: f32) attributes {tile.program} {
  // expected-error @below {{can only round to nearest even}}
  %y = arith.truncf %x downward : f32 to f16
  return
}

// -----

func.func @loop_on_the_host(%n: i32) attributes {tile.program} {
  // expected-error @below {{must be inside a 'tile.kernel'}}
  scf.for %i = %n to %n step %n : i32 {}
  return
}

// -----

func.func @unsigned_loop(%n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects signed bounds and a positive step}}
    scf.for unsigned %i = %n to %n step %n : i32 {}
  }
  return
}

// -----

func.func @chosen_buffer(%X: memref<4xf32>, %Y: memref<4xf32>, %c: i1) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{can only give scalars in a tile program, not 'memref<4xf32>'}}
    %either = arith.select %c, %X, %Y : memref<4xf32>
  }
  return
}

// -----

func.func @carried_buffer(%X: memref<4xf32>, %c: i1) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{can only carry scalars in a tile program}}
    scf.while (%buffer = %X) : (memref<4xf32>) -> () {
      scf.condition(%c)
    } do {
      scf.yield %X : memref<4xf32>
    }
  }
  return
}

// -----

// expected-error @below {{a program must be a single block}}
func.func @branches() attributes {tile.program} {
  cf.br ^end
^end:
  return
}

// -----

// expected-error @below {{a program takes scalars and global tensors, not 'tensor<4xf32>'}}
func.func @value_tensor(%X: tensor<4xf32>) attributes {tile.program} {
  return
}

// -----

func.func @returned_input(%X: memref<4xf32>) -> memref<4xf32> attributes {tile.program} {
  // expected-error @below {{a program returns only tensors from 'tile.empty', each once}}
  return %X : memref<4xf32>
}

// -----

func.func @placed_tile() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{must leave its offset and its swizzle to lowering}}
    %a = tile.alloc offset(0) : memref<8xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @swizzled_tile() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{must leave its offset and its swizzle to lowering}}
    %a = tile.alloc : memref<8x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 4>>
  }
  return
}

// -----

func.func @foreign_cuda() {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{'f' is foreign CUDA code, which the target c cannot compile}}
    tile.call_extern "f"() as [] : () -> ()
  }
  return
}
