// RUN: tile-opt %s --tile-print-evaluation=thread=19 -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// Two loads of one element give one symbol, and a variable gives none.
// CHECK-LABEL: a kernel of @symbols:
// CHECK-NEXT: bx = 0
// CHECK-NEXT: tx = 3
// CHECK-NEXT: ty = 1
// CHECK-NEXT: square = 9
// CHECK-NEXT: after = s0 + 3
// CHECK-NEXT: x = s1 + 0
// CHECK-NEXT: again = s1 + 0
// CHECK-NEXT: other = s2 + 0
// CHECK-NEXT: held is unknown
// CHECK-NEXT: k = 3
// CHECK-NEXT: same = 0
// CHECK-NEXT: skipped is not reached
func.func @symbols(%X: memref<32xi32>, %n: i32) {
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (4) threads(16, 2) {
    %tx = tile.thread_id 0
    %ty = tile.thread_id 1
    %square = arith.muli %tx, %tx : i32
    %after = arith.addi %n, %tx : i32
    %x = tile.load %X[%tx] : memref<32xi32>
    %again = tile.load %X[%tx] : memref<32xi32>
    %other = tile.load %X[%ty] : memref<32xi32>
    %variable = tile.alloc : memref<i32, #tile.scope<local>>
    %held = tile.load %variable[] : memref<i32, #tile.scope<local>>
    scf.for %k = %tx to %square step %c1 : i32 {
      %same = arith.cmpi eq, %k, %ty : i32
      scf.if %same {
        %skipped = arith.addi %k, %k : i32
      }
    }
  }
  return
}
