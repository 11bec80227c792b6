// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-assign-layouts | FileCheck %s

!rows = memref<8x128xf32, #tile.scope<fragment>>
!sums = memref<8xf32, #tile.scope<fragment>>

// Each warp takes whole rows in 16-byte pieces, and its lanes share their sums.
// CHECK-LABEL: @row_sums
// CHECK-NOT: #shared
// CHECK: tile.alloc layout(#tile.layout<[[LANES:[0-9]+]] x same, {{[0-9]+}} x d0>)
// CHECK-NOT: #shared
// CHECK: tile.parallel {{.*}} layout(#tile.layout<[[LANES]] x d1 * 4, {{[0-9]+}} x d0>)
// CHECK-NOT: #shared
func.func @row_sums(%X: memref<8x128xf32>) {
  tile.kernel (%b) in (1) threads(128) {
    %sums = tile.alloc : !sums
    tile.parallel (%i, %j) in (8, 128) {
      %x = tile.load %X[%i, %j] : memref<8x128xf32>
      tile.accumulate add %x, %sums[%i] : !sums
    }
  }
  return
}

// CHECK-LABEL: @indexed_at_run_time
// CHECK: %[[F:.*]] = tile.alloc : memref<8xf32, #shared>
// CHECK: tile.load %[[F]]
func.func @indexed_at_run_time(%X: memref<8xf32>, %n: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %f = tile.alloc : !sums
    tile.parallel (%i) in (8) {
      %x = tile.load %X[%i] : memref<8xf32>
      tile.store %x, %f[%i] : !sums
    }
    %y = tile.load %f[%n] : !sums
    tile.store %y, %X[%n] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @given
// CHECK: tile.alloc layout(#tile.layout<8 x d0, 4 x d1 * 32>)
// CHECK: tile.parallel {{.*}} layout(#tile.layout<8 x d0, 4 x d1 * 32>)
func.func @given(%x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %f = tile.alloc layout(#tile.layout<8 x d0, 4 x d1 * 32>) : !rows
    tile.parallel (%i, %j) in (8, 128) {
      tile.store %x, %f[%i, %j] : !rows
    }
  }
  return
}
