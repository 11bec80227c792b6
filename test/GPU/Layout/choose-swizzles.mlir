// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-choose-swizzles --mlir-print-local-scope \
// RUN:   | FileCheck %s

!square = memref<32x32xf32, #tile.scope<shared>>

// Each lane writes 16 bytes at a time, and eight lanes would meet in four banks.
// CHECK-LABEL: @a_row_for_each_lane
// CHECK: tile.alloc : memref<32x32xf32, #tile.swizzle<width = 4, rows = 1, phases = 8>>
func.func @a_row_for_each_lane(%x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !square
    tile.parallel (%i, %j) in (32, 32) {
      tile.store %x, %s[%i, %j] : !square
    } {tile.layout = #tile.layout<32 x d0>}
  }
  return
}

// CHECK-LABEL: @a_column_for_each_lane
// CHECK: tile.alloc : memref<32x32xf32, #tile.scope<shared>>
func.func @a_column_for_each_lane(%x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !square
    tile.parallel (%i, %j) in (32, 32) {
      tile.store %x, %s[%i, %j] : !square
    } {tile.layout = #tile.layout<32 x d1>}
  }
  return
}

// CHECK-LABEL: @viewed
// CHECK: tile.alloc : memref<32x32xf32, #tile.scope<shared>>
func.func @viewed(%x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !square
    %flat = tile.view %s : !square to memref<1024xf32, #tile.scope<shared>>
    tile.parallel (%i, %j) in (32, 32) {
      tile.store %x, %s[%i, %j] : !square
    } {tile.layout = #tile.layout<32 x d0>}
  }
  return
}
