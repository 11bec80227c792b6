// RUN: tile-opt %s --tile-print-partitions -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// Only a test of the thread's index rules threads out, and a test of the block's keeps them together.
// CHECK-LABEL: a kernel of @branches:
// CHECK-NEXT: region 0 of tile.partition role: threads 32 to 95 together
// CHECK-NEXT: region 0 of scf.if by_block: threads 32 to 95 together
// CHECK-NEXT: region 0 of scf.if by_thread: at most 8 threads, from 32 to 39
// CHECK-NEXT: region 1 of scf.if by_thread: at most 56 threads, from 40 to 95
// CHECK-NEXT: region 0 of scf.if by_data: at most 64 threads, from 32 to 95
func.func @branches(%X: memref<128xi32>) {
  %c40 = arith.constant 40 : i32
  tile.kernel (%bx) in (64) threads(128) {
    %tx = tile.thread_id 0
    %x = tile.load %X[%tx] : memref<128xi32>
    %early_block = arith.cmpi slt, %bx, %c40 : i32
    %early_thread = arith.cmpi slt, %tx, %c40 : i32
    %small = arith.cmpi slt, %x, %c40 : i32
    tile.partition warps(1 to 3) {
      scf.if %early_block {
      } loc("by_block")
      scf.if %early_thread {
      } else {
      } loc("by_thread")
      scf.if %small {
      } loc("by_data")
    } loc("role")
  }
  return
}
