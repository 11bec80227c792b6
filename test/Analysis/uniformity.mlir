// RUN: tile-opt %s --tile-print-uniformity -o /dev/null 2>&1 | FileCheck %s --match-full-lines

!variable = memref<i32, #tile.scope<local>>

// CHECK-LABEL: a kernel of @values:
// CHECK-NEXT: bx is uniform
// CHECK-NEXT: tx is varying
// CHECK-NEXT: same is uniform
// CHECK-NEXT: own is varying
// CHECK-NEXT: old is varying
// CHECK-NEXT: i is uniform
func.func @values(%X: memref<32xi32>) {
  tile.kernel (%bx) in (4) threads(32) {
    %tx = tile.thread_id 0
    %same = tile.load %X[%bx] : memref<32xi32>
    %own = tile.load %X[%tx] : memref<32xi32>
    %old = tile.atomic add %bx, %X[%bx] : memref<32xi32>
    tile.parallel (%i) in (32) {
    }
  }
  return
}

// A variable varies once only some threads store to it, whatever they store.
// CHECK-LABEL: a kernel of @branches:
// CHECK: by_thread is varying
// CHECK-NEXT: by_block is uniform
// CHECK-NEXT: first_thread is varying
// CHECK-NEXT: alone is uniform, in a divergent region, in thread 0 alone
// CHECK-NEXT: first_block is uniform
// CHECK-NEXT: together is uniform
func.func @branches(%X: memref<32xi32>) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%bx) in (4) threads(32) {
    %tx = tile.thread_id 0
    %by_thread = tile.alloc : !variable
    %by_block = tile.alloc : !variable
    %first_thread = arith.cmpi eq, %tx, %c0 : i32
    scf.if %first_thread {
      %alone = tile.load %X[%bx] : memref<32xi32>
      tile.store %alone, %by_thread[] : !variable
    }
    %first_block = arith.cmpi eq, %bx, %c0 : i32
    scf.if %first_block {
      %together = tile.load %X[%bx] : memref<32xi32>
      tile.store %together, %by_block[] : !variable
    }
  }
  return
}
