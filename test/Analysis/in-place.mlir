// RUN: tile-opt %s --tile-print-in-place -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// CHECK-LABEL: @inputs:
// CHECK-NEXT: Y may be Own
// CHECK-NEXT: Y must not be Reversed
// CHECK-NEXT: Y must not be Late
// CHECK-NEXT: Y must not be Longer
// CHECK-EMPTY:
func.func @inputs(%Own: memref<64xf32>, %Reversed: memref<64xf32>, %Late: memref<64xf32>,
                  %Longer: memref<65xf32>, %Y: memref<64xf32>) {
  %c63 = arith.constant 63 : i32
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (64) {
      %j = arith.subi %c63, %i : i32
      %own = tile.load %Own[%i] : memref<64xf32>
      %reversed = tile.load %Reversed[%j] : memref<64xf32>
      %longer = tile.load %Longer[%i] : memref<65xf32>
      tile.store %own, %Y[%i] : memref<64xf32>
      %late = tile.load %Late[%i] : memref<64xf32>
    }
  }
  return
}
