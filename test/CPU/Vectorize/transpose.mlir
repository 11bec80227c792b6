// RUN: tile-opt %s --tile-cpu-transpose | FileCheck %s

// A portable vector holds four floats.
// CHECK-LABEL: func @squares
// CHECK: scf.for %{{.*}} to %c2_i32
// CHECK: scf.for %{{.*}} to %c3_i32
// CHECK: %[[R0:.*]] = tile_machine.read %arg0{{.*}} -> vector<4xf32>
// CHECK: %[[R1:.*]] = tile_machine.read %arg0
// CHECK: %[[R2:.*]] = tile_machine.read %arg0
// CHECK: %[[R3:.*]] = tile_machine.read %arg0
// CHECK-NEXT: %[[A:.*]] = vector.shuffle %[[R0]], %[[R2]] [0, 4, 1, 5]
// CHECK-NEXT: %[[C:.*]] = vector.shuffle %[[R0]], %[[R2]] [2, 6, 3, 7]
// CHECK-NEXT: %[[B:.*]] = vector.shuffle %[[R1]], %[[R3]] [0, 4, 1, 5]
// CHECK-NEXT: %[[D:.*]] = vector.shuffle %[[R1]], %[[R3]] [2, 6, 3, 7]
// CHECK-NEXT: %[[FIRST:.*]] = vector.shuffle %[[A]], %[[B]] [0, 4, 1, 5]
// CHECK: %[[LAST:.*]] = vector.shuffle %[[C]], %[[D]] [2, 6, 3, 7]
// CHECK: tile_machine.write %[[FIRST]], %arg1
// CHECK-COUNT-2: tile_machine.write
// CHECK: tile_machine.write %[[LAST]], %arg1
func.func @squares(%X: memref<8x12xf32>, %Y: memref<12x8xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i, %j) in (8, 12) {
      %x = tile.load %X[%i, %j] in_bounds : memref<8x12xf32>
      tile.store %x, %Y[%j, %i] in_bounds : memref<12x8xf32>
    }
  }
  return
}

// CHECK-LABEL: func @plain_unguarded_or_odd
// CHECK-COUNT-3: tile.parallel
func.func @plain_unguarded_or_odd(%X: memref<8x8xf32>, %Y: memref<8x8xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i, %j) in (8, 8) {
      %x = tile.load %X[%i, %j] in_bounds : memref<8x8xf32>
      tile.store %x, %Y[%i, %j] in_bounds : memref<8x8xf32>
    }
    tile.parallel (%i, %j) in (16, 8) {
      %x = tile.load %X[%i, %j] : memref<8x8xf32>
      tile.store %x, %Y[%j, %i] : memref<8x8xf32>
    }
    tile.parallel (%i, %j) in (7, 8) {
      %x = tile.load %X[%i, %j] in_bounds : memref<8x8xf32>
      tile.store %x, %Y[%j, %i] in_bounds : memref<8x8xf32>
    }
  }
  return
}
