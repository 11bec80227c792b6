// RUN: tile-opt %s --tile-serialize-pipelines | FileCheck %s --implicit-check-not=tile.pipelined

// CHECK-LABEL: func @nested
// CHECK-SAME: %[[X:.*]]: memref<8x8xi32>, %[[FROM:.*]]: i32, %[[TO:.*]]: i32, %[[WIDE:.*]]: i64)
// CHECK: scf.for %[[I:.*]] = %[[FROM]] to %[[TO]] step %c1_i32 : i32 {
// CHECK:   scf.for %[[J:.*]] = %c0_i64 to %[[WIDE]] step %c1_i64 : i64 {
// CHECK-NEXT: tile.store %[[I]], %[[X]][%[[I]], %[[J]] : i64]
func.func @nested(%X: memref<8x8xi32>, %from: i32, %to: i32, %wide: i64) {
  %zero = arith.constant 0 : i64
  tile.kernel (%bx) in (1) threads(32) {
    tile.pipelined %i = %from to %to stages(3) : i32 {
      tile.pipelined %j = %zero to %wide stages(0) : i64 {
        tile.store %i, %X[%i, %j : i64] : memref<8x8xi32>
      }
    }
  }
  return
}
