// RUN: tile-opt %s --tile-guard-sizes | FileCheck %s

// CHECK-LABEL: func @grid
// CHECK-SAME: (%[[M:.*]]: i32 {tile.size}, %[[K:.*]]: i32)
// CHECK: %[[ROWS:.*]] = arith.sitofp %[[M]] : i32 to f64
// CHECK: %[[COLUMNS:.*]] = arith.sitofp %[[K]] : i32 to f64
// CHECK: %[[EXACT:.*]] = arith.mulf %[[ROWS]], %[[COLUMNS]]
// CHECK: arith.cmpf oge, %[[EXACT]]
// CHECK: cf.assert %{{.*}}, "guard-sizes.mlir:[[@LINE+6]]: a size overflows
// CHECK-NEXT: tile.kernel
func.func @grid(%m: i32 {tile.size}, %k: i32) {
  %c64 = arith.constant 64 : i32
  %count = arith.muli %m, %k : i32
  %blocks = arith.ceildivsi %count, %c64 : i32
  tile.kernel (%bx) in (%blocks) threads(1) {
  }
  return
}

// CHECK-LABEL: func @under_a_condition
// CHECK: %[[SMALL:.*]] = arith.cmpi slt
// CHECK: arith.andi %[[SMALL]]
// CHECK: cf.assert
// CHECK-NEXT: tile.kernel
func.func @under_a_condition(%m: i32 {tile.size}, %n: i32 {tile.size}) {
  %small = arith.cmpi slt, %m, %n : i32
  tile.kernel (%bx) in (1) threads(1) {
    scf.if %small {
      %count = arith.muli %m, %n : i32
      tile.parallel (%i) in (%count) {
      }
    }
  }
  return
}

// The grid provably fits, and nothing reads the hash as a signed number.
// CHECK-LABEL: func @nothing_to_check
// CHECK-NOT: cf.assert
func.func @nothing_to_check(%X: memref<4xi32>, %n: i32 {tile.size}) {
  %c5 = arith.constant 5 : i32
  %fewer = arith.subi %n, %c5 : i32
  tile.kernel (%bx) in (%fewer) threads(1) {
    %square = arith.muli %n, %n : i32
    %hash = arith.shrui %square, %c5 : i32
    tile.store %hash, %X[%bx] : memref<4xi32>
  }
  return
}
