// RUN: tile-opt %s --tile-convert-to-nvvm --tile-convert-to-llvm --split-input-file --verify-diagnostics

gpu.module @kernels {
  gpu.func @empty_kernel() kernel {
    gpu.return
  }
}

func.func @wrong_order(%n: i64, %context: !tile.handle) {
  // expected-error @below {{must be converted before its kernel; run --tile-convert-to-llvm first}}
  %status = tile_machine.launch_gpu @kernels::@empty_kernel() on %context grid(%n, %n, %n) threads [1, 1, 1] shared(0)
  return
}

// -----

func.func @dynamic_alloca(%n: index) {
  // expected-error @below {{must have a static, row-major shape}}
  %tile = memref.alloca(%n) : memref<?xf32>
  return
}

// -----

func.func @not_mapped(%X: memref<4xf32>) {
  // expected-error @below {{failed to legalize operation 'tile.empty'}}
  %Y = tile.empty : memref<4xf32>
  return
}

// -----

func.func @no_instruction(%X: memref<4xf32>, %x: f32, %i: i32) {
  // expected-error @below {{needs --tile-expand-atomics first}}
  %old = tile_machine.update max %x, %X[%i : i32] : f32, memref<4xf32>
  return
}

// -----

// expected-error @below {{the name 'TileFail' is reserved}}
func.func private @TileFail()

// -----

func.func @four_bits(%x: i8) -> i4 {
  // expected-error @below {{is not mapped: it gives a value of 4 bits}}
  %y = arith.trunci %x : i8 to i4
  return %y : i4
}
