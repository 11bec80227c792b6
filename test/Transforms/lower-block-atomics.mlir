// RUN: tile-opt %s --tile-lower-block-atomics --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not="by("

// CHECK-LABEL: @once
// CHECK: tile.parallel (%{{.*}}) in (1) {
// CHECK-NEXT: tile.atomic add {{.*}} order(release)
// CHECK: tile.parallel (%{{.*}}) in (1) {
// CHECK-NEXT: tile.accumulate xor
func.func @once(%Total: memref<i32>) {
  tile.kernel (%b) in (4) threads(32) {
    %old = tile.atomic add %b, %Total[] order(release) by(block) : memref<i32>
    tile.accumulate xor %b, %Total[] by(thread_or_block) : memref<i32>
  }
  return
}

// CHECK-LABEL: @each_thread
// CHECK-NOT: tile.parallel
// CHECK-COUNT-4: tile.accumulate
func.func @each_thread(%Total: memref<i32>) {
  tile.kernel (%b) in (4) threads(32) {
    %thread = tile.thread_id 0
    tile.accumulate add %b, %Total[] : memref<i32>
    tile.accumulate add %thread, %Total[] by(thread_or_block) : memref<i32>
    tile.accumulate add %thread, %Total[] by(distinct_threads) : memref<i32>
    tile.accumulate max %b, %Total[] by(distinct_threads) : memref<i32>
  }
  return
}

// -----

func.func @threads_differ(%Total: memref<i32>) {
  tile.kernel (%b) in (4) threads(32) {
    %thread = tile.thread_id 0
    // expected-error @below {{happens once for the block, but its threads may differ here}}
    tile.accumulate add %thread, %Total[] by(block) : memref<i32>
  }
  return
}

// -----

func.func @threads_agree(%Total: memref<i32>) {
  tile.kernel (%b) in (4) threads(32) {
    // expected-error @below {{every thread would add this same value}}
    tile.accumulate add %b, %Total[] by(distinct_threads) : memref<i32>
  }
  return
}
