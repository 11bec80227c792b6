// RUN: tile-opt %s --tile-lower-block-atomics --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @once
// CHECK: tile.parallel (%{{.*}}) in (1) {
// CHECK-NEXT: tile.atomic add
// CHECK-NOT: tile.once
func.func @once(%Total: memref<1xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (4) threads(32) {
    %old = tile.atomic add %b, %Total[%zero] {tile.once} : memref<1xi32>
  }
  return
}

// -----

func.func @threads_differ(%Total: memref<1xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (4) threads(32) {
    %thread = tile.thread_id 0
    // expected-error @below {{happens once for the block, but its threads may differ here}}
    %old = tile.atomic add %thread, %Total[%zero] {tile.once} : memref<1xi32>
  }
  return
}
