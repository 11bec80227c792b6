// RUN: tile-opt %s --tile-guard-accesses | FileCheck %s

// Only the columns can be outside, and only past their end.
// CHECK-LABEL: func @ragged
// CHECK: tile.kernel (%{{.*}}, %[[BX:.*]]) in
// CHECK-NOT: arith.cmpi
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt, %[[BX]], %c7
// CHECK-NEXT: scf.if %[[INSIDE]]
// CHECK-NEXT: tile.store {{.*}} in_bounds
func.func @ragged(%X: memref<4x7xi32>) {
  tile.kernel (%by, %bx) in (4, 8) threads(1) {
    tile.store %bx, %X[%by, %bx] : memref<4x7xi32>
  }
  return
}

// CHECK-LABEL: func @proven
// CHECK: tile.kernel
// CHECK-NOT: scf.if
// CHECK: tile.store {{.*}} in_bounds
func.func @proven(%X: memref<4x8xi32>) {
  tile.kernel (%by, %bx) in (4, 8) threads(1) {
    tile.store %bx, %X[%by, %bx] : memref<4x8xi32>
  }
  return
}

// CHECK-LABEL: func @read_outside_is_zero
// CHECK-DAG: arith.cmpi sge, %arg1, %c0
// CHECK-DAG: arith.cmpi slt, %arg1, %c8
// CHECK: scf.if
// CHECK-NEXT: %[[X:.*]] = tile.load {{.*}} in_bounds
// CHECK-NEXT: scf.yield %[[X]]
// CHECK-NEXT: } else {
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0.0
// CHECK-NEXT: scf.yield %[[ZERO]]
func.func @read_outside_is_zero(%X: memref<8xf32>, %at: i32) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile.load %X[%at] : memref<8xf32>
    tile.store %x, %X[%bx] : memref<8xf32>
  }
  return
}
