// RUN: tile-opt %s --tile-print-lanes=width=8 -o /dev/null 2>&1 | FileCheck %s --check-prefixes=CHECK,ALIGNED
// RUN: tile-opt %s --tile-print-lanes=width=0 -o /dev/null 2>&1 | FileCheck %s --check-prefixes=CHECK,ANY

// Eight aligned lanes share a quotient by 32, but any eight in a row do not.
// CHECK-LABEL: a kernel of @strides:
// CHECK-NEXT: along j:
// CHECK-NEXT: first has stride 0
// CHECK-NEXT: at has stride 1
// CHECK-NEXT: even has stride 2
// ALIGNED-NEXT: group has stride 0
// ANY-NEXT: group has no stride
// CHECK-NEXT: along has no stride
// CHECK: tile.load along is contiguous
// CHECK-NEXT: tile.load down is scattered
// CHECK-NEXT: tile.load gaps is scattered
// ALIGNED-NEXT: tile.load scale is uniform
// ANY-NEXT: tile.load scale is scattered
func.func @strides(%X: memref<256x256xf32>) {
  %c2 = arith.constant 2 : i32
  %c32 = arith.constant 32 : i32
  %c64 = arith.constant 64 : i32
  tile.kernel (%bx) in (4) threads(32) {
    tile.parallel (%i, %j) in (4, 64) {
      %first = arith.muli %bx, %c64 : i32
      %at = arith.addi %first, %j : i32
      %even = arith.muli %j, %c2 : i32
      %group = arith.floordivsi %j, %c32 : i32
      %along = tile.load %X[%i, %at] : memref<256x256xf32>
      %down = tile.load %X[%at, %i] : memref<256x256xf32>
      %gaps = tile.load %X[%i, %even] : memref<256x256xf32>
      %scale = tile.load %X[%i, %group] : memref<256x256xf32>
    }
  }
  return
}
