// RUN: tile-opt %s --tile-set-target=target=c --tile-flatten-accesses | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: tile-opt %s --tile-set-target=target=cuda --tile-flatten-accesses | FileCheck %s --check-prefixes=CHECK,GPU

// CHECK-LABEL: func @rows
// CHECK: tile.kernel (%[[I:.*]], %[[J:.*]]) in
// CHECK: %[[ROW:.*]] = arith.muli %[[I]], %c7
// CHECK: %[[AT:.*]] = arith.addi %[[ROW]], %[[J]]
// CHECK: %[[X:.*]] = tile_machine.read %arg0[%[[AT]] : i32]
// CHECK: %[[PITCHED:.*]] = arith.muli %[[I]], %c16
// CHECK: %[[TO:.*]] = arith.addi %[[PITCHED]], %[[J]]
// CHECK: tile_machine.write %[[X]], %arg1[%[[TO]] : i32]
func.func @rows(%X: memref<4x7xi32>, %Y: memref<4x7xi32, strided<[16, 1]>>) {
  tile.kernel (%i, %j) in (4, 7) threads(1) {
    %x = tile.load %X[%i, %j] in_bounds : memref<4x7xi32>
    tile.store %x, %Y[%i, %j] in_bounds : memref<4x7xi32, strided<[16, 1]>>
  }
  return
}

// CHECK-LABEL: func @large
// CHECK: tile_machine.write %{{.*}}[%{{.*}} : i64]
func.func @large(%X: memref<65536x65536xi32>) {
  tile.kernel (%i, %j) in (65536, 65536) threads(1) {
    tile.store %j, %X[%i, %j] in_bounds : memref<65536x65536xi32>
  }
  return
}

// One core runs a whole block, so on a CPU only a tensor needs an atomic.
// CHECK-LABEL: func @atomics
// CHECK: tile_machine.update max {{.*}} unsigned : i32, memref<8xui32>
// CPU: %[[OLD:.*]] = tile_machine.read
// CPU-NEXT: %[[NEW:.*]] = arith.addi %[[OLD]]
// CPU-NEXT: tile_machine.write %[[NEW]]
// GPU: tile_machine.update add {{.*}} memref<8xi32, #shared>
func.func @atomics(%X: memref<8xui32>) {
  tile.kernel (%bx) in (8) threads(1) {
    %sums = tile.alloc : memref<8xi32, #tile.scope<shared>>
    %peak = tile.atomic max %bx, %X[%bx] in_bounds : memref<8xui32>
    %sum = tile.atomic add %bx, %sums[%bx] : memref<8xi32, #tile.scope<shared>>
  }
  return
}
