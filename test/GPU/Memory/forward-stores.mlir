// RUN: tile-opt %s --tile-gpu-forward-stores | FileCheck %s

// CHECK-LABEL: @inside(
// CHECK-SAME: %[[X:[^:]*]]: f32)
// CHECK-NOT: tile.load
// CHECK-COUNT-2: tile.store %[[X]]
func.func @inside(%M: memref<8xf32>, %P: memref<8xf32>, %x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (8) {
      tile.store %x, %M[%i] : memref<8xf32>
      %m = tile.load %M[%i] : memref<8xf32>
      tile.store %m, %P[%i] : memref<8xf32>
    }
  }
  return
}

// CHECK-LABEL: @past_the_end(
// CHECK: %[[M:.*]] = arith.select
// CHECK-NEXT: tile.store %[[M]]
func.func @past_the_end(%M: memref<5xf32>, %P: memref<8xf32>, %x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (8) {
      tile.store %x, %M[%i] : memref<5xf32>
      %m = tile.load %M[%i] : memref<5xf32>
      tile.store %m, %P[%i] : memref<8xf32>
    }
  }
  return
}

// CHECK-LABEL: @written_again(
// CHECK: tile.load
func.func @written_again(%M: memref<8xf32>, %P: memref<8xf32>, %x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (8) {
      tile.store %x, %M[%i] : memref<8xf32>
      %old = tile.atomic add %x, %M[%i] : memref<8xf32>
      %m = tile.load %M[%i] : memref<8xf32>
      tile.store %m, %P[%i] : memref<8xf32>
    }
  }
  return
}
