// RUN: tile-opt %s --tile-print-reductions -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// Partial results may wait only if nothing else in the loop could tell.
// CHECK-LABEL: a kernel of @contributions:
// CHECK-NEXT: tile.accumulate first is a reduction over its loop
// CHECK-NEXT: tile.accumulate second is a reduction over its loop
// CHECK-NEXT: tile.accumulate sum is no reduction over its loop
// CHECK-NEXT: tile.accumulate peak is no reduction over its loop
// CHECK-NEXT: tile.accumulate watched is no reduction over its loop
func.func @contributions(%Alike: memref<i32>, %Mixed: memref<i32>, %Read: memref<i32>) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (64) {
      tile.accumulate add %i, %Alike[] : memref<i32> loc("first")
      tile.accumulate add %bx, %Alike[] : memref<i32> loc("second")
      tile.accumulate add %i, %Mixed[] : memref<i32> loc("sum")
      tile.accumulate max %i, %Mixed[] : memref<i32> loc("peak")
      tile.accumulate add %i, %Read[] : memref<i32> loc("watched")
      %x = tile.load %Read[] : memref<i32>
    }
  }
  return
}
