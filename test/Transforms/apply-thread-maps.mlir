// RUN: tile-opt %s --tile-apply-thread-maps --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=tile.thread_map

// A hint passes from the fragment through a copy to the loop over that.
// CHECK-LABEL: func.func @digits
// CHECK: tile.alloc {{.*}}#tile.layout<8 x d0, 4 x d1 * 2, 2 x same>
// CHECK: tile.parallel {{.*}}#tile.layout<8 x d0, 4 x d1 * 2, 2 x same>
!fragment = memref<16x8xi32, #tile.scope<fragment>>
func.func @digits() {
  %c2 = arith.constant 2 : i32
  %c8 = arith.constant 8 : i32
  %c32 = arith.constant 32 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %held = tile.alloc : !fragment
    %copied = tile.alloc : !fragment
    tile.thread_map %held : !fragment over [16, 8] replicas 2 {
    ^bb0(%i: i32, %j: i32, %replica: i32):
      %pair = arith.floordivsi %j, %c2 : i32
      %high = arith.muli %pair, %c8 : i32
      %low = tile.mod %i, %c8 : i32
      %lane = arith.addi %high, %low : i32
      %warp = arith.muli %replica, %c32 : i32
      %thread = arith.addi %warp, %lane : i32
      tile.owner %thread
    }
    tile.copy %held to %copied : !fragment to !fragment
    tile.parallel (%i, %j) in (16, 8) {
      tile.store %i, %copied[%i, %j] : !fragment
    }
  }
  return
}

// -----

// The first threads of each digit agree with `4 x d0, 4 x d1`, but others do not.
// CHECK-LABEL: func.func @no_digits
// CHECK-NOT: #tile.layout
// CHECK: tile.parallel
// CHECK-NOT: #tile.layout
// CHECK: return
func.func @no_digits(%Y: memref<4x4xi32>) {
  %c4 = arith.constant 4 : i32
  tile.kernel (%bx) in (1) threads(16) {
    tile.parallel (%row, %column) in (4, 4) {
      tile.thread_map over [4, 4] {
      ^bb0(%i: i32, %j: i32):
        %twist = arith.muli %i, %j : i32
        %even = arith.muli %twist, %j : i32
        %more = arith.addi %even, %twist : i32
        %turned = arith.addi %i, %more : i32
        %low = tile.mod %turned, %c4 : i32
        %high = arith.muli %j, %c4 : i32
        %thread = arith.addi %high, %low : i32
        tile.owner %thread
      }
      tile.store %row, %Y[%row, %column] : memref<4x4xi32>
    }
  }
  return
}

// -----

// Threads count from 32, and the inner loop's first trip chooses the owner.
// CHECK-LABEL: func.func @observed
// CHECK: scf.if
// CHECK-NOT: tile.parallel
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %{{.*}} step
// CHECK: %[[MAPPED:.*]] = arith.xori %[[I]], %c1_i32
// CHECK: %[[WITHIN:.*]] = tile.mod %[[MAPPED]], %c8_i32
// CHECK: %[[OWNER:.*]] = arith.addi %[[WITHIN]], %c32_i32
// CHECK: %[[MINE:.*]] = arith.cmpi eq, %{{.*}}, %[[OWNER]]
// CHECK-NEXT: scf.if %[[MINE]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.load
!fragment = memref<8x2xi32, #tile.scope<fragment>>
func.func @observed(%flag: i1) {
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c32 = arith.constant 32 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %held = tile.alloc : !fragment
    %own = tile.alloc : memref<i32, #tile.scope<local>>
    tile.thread_map %held : !fragment over [8, 2] {
    ^bb0(%i: i32, %j: i32):
      %thread = arith.xori %i, %j : i32
      tile.owner %thread
    }
    %tx = tile.thread_id 0
    %isSecond = arith.cmpi sge, %tx, %c32 : i32
    %enters = arith.andi %isSecond, %flag : i1
    scf.if %enters {
      tile.parallel (%i) in (8) {
        scf.for %j = %c1 to %c2 step %c1 : i32 {
          %x = tile.load %held[%i, %j] : !fragment
          tile.store %x, %own[] : memref<i32, #tile.scope<local>>
        }
      }
    }
  }
  return
}

// -----

func.func @too_many_threads() {
  tile.kernel (%bx) in (1) threads(32) {
    %held = tile.alloc : memref<64xi32, #tile.scope<fragment>>
    // expected-error @below {{the layout needs 64 threads, but has 32}}
    tile.thread_map %held : memref<64xi32, #tile.scope<fragment>> over [64] {
    ^bb0(%i: i32):
      tile.owner %i
    }
  }
  return
}

// -----

func.func @division_by_zero() {
  tile.kernel (%bx) in (1) threads(32) {
    %held = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    // expected-error @below {{the layout gives no thread from 0 up for the element [0]}}
    tile.thread_map %held : memref<4xi32, #tile.scope<fragment>> over [4] {
    ^bb0(%i: i32):
      %thread = arith.divsi %i, %i : i32
      tile.owner %thread
    }
  }
  return
}

// -----

func.func @another_rank() {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{a layout of 4 does not fit this loop's rank and its block's threads}}
    tile.parallel (%row, %column) in (4, 4) {
      tile.thread_map over [4] {
      ^bb0(%i: i32):
        tile.owner %i
      }
      %tx = tile.thread_id 0
    }
  }
  return
}

// -----

func.func @shuffle() {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{a shuffle or a vote in a loop that obeys a layout is not supported}}
    tile.parallel (%at) in (32) {
      tile.thread_map over [32] {
      ^bb0(%i: i32):
        tile.owner %i
      }
      %other = tile.shuffle xor %at, %at width(32) mask(%at) : i32
    }
  }
  return
}

// -----

func.func @after_the_inner_loop(%Y: memref<4xi32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%row) in (4) {
      tile.thread_map over [4, 4] {
      ^bb0(%i: i32, %j: i32):
        tile.owner %j
      }
      tile.parallel (%column) in (4) {
        %tx = tile.thread_id 0
      }
      // expected-error @below {{nothing may follow an inner parallel loop that obeys a layout}}
      tile.store %row, %Y[%row] : memref<4xi32>
    }
  }
  return
}

// -----

func.func @kept_out(%Y: memref<64xi32>) {
  %c32 = arith.constant 32 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %tx = tile.thread_id 0
    %isFirst = arith.cmpi slt, %tx, %c32 : i32
    scf.if %isFirst {
      // expected-error @below {{the layout gives an iteration to thread 32, which does not reach this loop}}
      tile.parallel (%at) in (64) {
        tile.thread_map over [64] {
        ^bb0(%i: i32):
          tile.owner %i
        }
        tile.store %tx, %Y[%at] : memref<64xi32>
      }
    }
  }
  return
}
