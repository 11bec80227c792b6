// RUN: tile-opt %s --tile-raise-partitions | FileCheck %s

// CHECK-LABEL: @both_arms
// CHECK: tile.partition warps(0 to 2) {
// CHECK-NEXT: tile.print "first"
// CHECK-NEXT: }
// CHECK-NEXT: tile.partition warps(2 to 3) {
// CHECK-NEXT: tile.print "second"
func.func @both_arms() {
  %c2 = arith.constant 2 : i32
  tile.kernel (%b) in (1) threads(32, 3) {
    %y = tile.thread_id 1
    %is_low = arith.cmpi slt, %y, %c2 : i32
    scf.if %is_low {
      tile.print "first"
    } else {
      tile.print "second"
    }
  }
  return
}

// The other arm has all threads or some, so it stays a branch.
// CHECK-LABEL: @with_a_uniform_test
// CHECK-SAME: %[[WANTED:.*]]: i1
// CHECK: tile.partition warps(1 to 2) {
// CHECK-NEXT: scf.if %[[WANTED]] {
// CHECK-NEXT: tile.print "first"
// CHECK-NOT: tile.partition
// CHECK: tile.print "second"
func.func @with_a_uniform_test(%wanted: i1) {
  %c32 = arith.constant 32 : i32
  tile.kernel (%b) in (1) threads(64) {
    %t = tile.thread_id 0
    %is_high = arith.cmpi sge, %t, %c32 : i32
    %both = arith.andi %is_high, %wanted : i1
    scf.if %both {
      tile.print "first"
    } else {
      tile.print "second"
    }
  }
  return
}

// CHECK-LABEL: @no_range_of_warps
// CHECK-NOT: tile.partition
// CHECK: return
func.func @no_range_of_warps(%n: i32) {
  %c40 = arith.constant 40 : i32
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    %splits_a_warp = arith.cmpi slt, %t, %c40 : i32
    scf.if %splits_a_warp {
      tile.barrier
    }
    %is_unknown = arith.cmpi slt, %t, %n : i32
    scf.if %is_unknown {
      tile.barrier
    }
  }
  return
}

// CHECK-LABEL: @single_threads_in_a_handoff
// CHECK: tile.partition warps(0 to 1) {
// CHECK-NEXT: scf.if
// CHECK-NEXT: scf.while
// CHECK: tile.partition warps(2 to 3) {
// CHECK: scf.if
// CHECK-NEXT: tile.atomic exchange
func.func @single_threads_in_a_handoff(%Flag: memref<i32>) {
  %c0 = arith.constant 0 : i32
  %c70 = arith.constant 70 : i32
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    %waits = arith.cmpi eq, %t, %c0 : i32
    scf.if %waits {
      scf.while : () -> () {
        %flag = tile.atomic or %c0, %Flag[] order(acquire) : memref<i32>
        %is_clear = arith.cmpi eq, %flag, %c0 : i32
        scf.condition(%is_clear)
      } do {
        scf.yield
      }
    } else {
      %signals = arith.cmpi eq, %t, %c70 : i32
      scf.if %signals {
        %old = tile.atomic exchange %c70, %Flag[] order(release) : memref<i32>
      }
    }
  }
  return
}

// CHECK-LABEL: @results_go_through_variables
// CHECK: %[[CARRIED:.*]] = tile.alloc : memref<i32, #local>
// CHECK: tile.partition warps(0 to 1) {
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.store %{{.*}}, %[[CARRIED]][]
// CHECK: tile.load %[[CARRIED]][]
func.func @results_go_through_variables(%X: memref<64xi32>) {
  %c32 = arith.constant 32 : i32
  tile.kernel (%b) in (1) threads(64) {
    %t = tile.thread_id 0
    %is_low = arith.cmpi slt, %t, %c32 : i32
    %x = scf.if %is_low -> i32 {
      tile.barrier
      scf.yield %t : i32
    } else {
      scf.yield %c32 : i32
    }
    tile.store %x, %X[%t] : memref<64xi32>
  }
  return
}
