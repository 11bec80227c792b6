// RUN: tile-opt %s --tile-print-inputs -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// CHECK-LABEL: a kernel of @loop:
// CHECK-NEXT: first is invariant, from bx, n
// CHECK-NEXT: at is recomputable, from i, bx, n
// CHECK-NEXT: unwritten is repeatable, from X, i
// CHECK-NEXT: written is pinned, from Y, i
func.func @loop(%X: memref<64xi32>, %Y: memref<64xi32>, %n: i32) {
  tile.kernel (%bx) in (4) threads(32) {
    tile.parallel (%i) in (64) {
      %first = arith.muli %bx, %n : i32
      %at = arith.addi %first, %i : i32
      %unwritten = tile.load %X[%i] : memref<64xi32>
      %written = tile.load %Y[%i] : memref<64xi32>
      tile.store %at, %Y[%i] : memref<64xi32>
    }
  }
  return
}
