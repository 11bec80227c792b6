// RUN: tile-opt %s --tile-print-progressions -o /dev/null 2>&1 | FileCheck %s --match-full-lines

!variable = memref<i32, #tile.scope<local>>

// CHECK-LABEL: a kernel of @counters:
// CHECK-NEXT: i starts at tx, and steps by a multiple of 256
// CHECK-NEXT: added starts at tx, and steps by a multiple of 256
// CHECK-NOT: doubled
func.func @counters(%n: i32) {
  %c2 = arith.constant 2 : i32
  %c256 = arith.constant 256 : i32
  tile.kernel (%bx) in (1) threads(256) {
    %tx = tile.thread_id 0
    %position = tile.alloc : !variable
    %power = tile.alloc : !variable
    tile.store %tx, %position[] : !variable
    tile.store %tx, %power[] : !variable
    scf.for %i = %tx to %n step %c256 : i32 {
      %added = tile.load %position[] : !variable
      %sum = arith.addi %added, %c256 : i32
      tile.store %sum, %position[] : !variable
      %doubled = tile.load %power[] : !variable
      %twice = arith.muli %doubled, %c2 : i32
      tile.store %twice, %power[] : !variable
    }
  }
  return
}
