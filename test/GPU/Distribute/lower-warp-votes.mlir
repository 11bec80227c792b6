// RUN: tile-opt %s --tile-gpu-lower-warp-votes --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @whole_warps_need_no_ballot
// CHECK-NOT: tile_nvidia.vote
// CHECK: scf.if
// CHECK-NOT: scf.if
// CHECK: %[[WIDE:.*]] = arith.extf
// CHECK: tile.store %[[WIDE]], %[[TOTAL:.*]][]
// CHECK: scf.for %[[STEP:.*]] = %
// CHECK: %[[DISTANCE:.*]] = arith.shrsi %{{.*}}, %[[STEP]]
// CHECK: %[[OWN:.*]] = tile.load %[[TOTAL]][]
// CHECK: %[[OTHER:.*]] = tile.shuffle xor %[[OWN]], %[[DISTANCE]]
// CHECK: arith.addf %{{.*}}, %[[OTHER]]
// CHECK: %[[SUM:.*]] = tile.load %[[TOTAL]][]
// CHECK: arith.truncf %[[SUM]]
func.func @whole_warps_need_no_ballot(%x: f16, %warps: i32) {
  %c32 = arith.constant 32 : i32
  tile.kernel (%bx) in (1) threads(128) {
    %thread = tile.thread_id 0
    %warp = arith.divsi %thread, %c32 : i32
    %works = arith.cmpi slt, %warp, %warps : i32
    scf.if %works {
      %sum = tile.warp_reduce add %x : f16
    }
  }
  return
}

// CHECK-LABEL: func @some_lanes
// CHECK: %[[MEMBERS:.*]] = tile_nvidia.vote ballot
// CHECK: scf.if
// CHECK-NEXT: tile_nvidia.vote all %{{.*}} mask(%[[MEMBERS]])
// CHECK-NEXT: tile_nvidia.redux min %{{.*}} unsigned mask(%[[MEMBERS]])
// CHECK: %[[IS_WHOLE:.*]] = arith.cmpi eq, %[[MEMBERS]]
// CHECK: scf.if %[[IS_WHOLE]]
// CHECK: tile.shuffle xor
// CHECK: else
// CHECK: tile.shuffle index {{.*}} mask(%[[MEMBERS]])
func.func @some_lanes(%x: f32, %found: i1, %n: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %thread = tile.thread_id 0
    %works = arith.cmpi slt, %thread, %n : i32
    scf.if %works {
      %all = tile.warp_vote all %found
      %least = tile.warp_reduce min %thread unsigned : i32
      %peak = tile.warp_reduce max %x : f32
    }
  }
  return
}

// CHECK-LABEL: func @a_short_warp_in_a_ragged_loop
// CHECK: %[[EIGHT:.*]] = arith.constant 255
// CHECK: %[[LAUNCHED:.*]] = arith.select %{{.*}}, %{{.*}}, %[[EIGHT]]
// CHECK: %[[FIRST:.*]] = tile_nvidia.vote ballot %{{.*}} mask(%[[LAUNCHED]])
// CHECK-NEXT: tile.store %[[FIRST]], %[[LOOPING:.*]][]
// CHECK-NEXT: scf.for
// CHECK-NEXT: %[[MEMBERS:.*]] = tile.load %[[LOOPING]][]
// CHECK: %[[NEXT:.*]] = tile_nvidia.vote ballot %{{.*}} mask(%[[MEMBERS]])
// CHECK-NEXT: tile.store %[[NEXT]], %[[LOOPING]][]
// CHECK-NEXT: tile_nvidia.redux add %{{.*}} mask(%[[MEMBERS]])
func.func @a_short_warp_in_a_ragged_loop(%n: i32) {
  %c40 = arith.constant 40 : i32
  tile.kernel (%bx) in (1) threads(40) {
    %thread = tile.thread_id 0
    scf.for %i = %thread to %n step %c40 : i32 {
      %sum = tile.warp_reduce add %i : i32
    }
  }
  return
}

// -----

func.func @too_early() {
  // expected-error @below {{needs --tile-gpu-distribute first}}
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (32) {
      %sum = tile.warp_reduce add %i : i32
    }
  }
  return
}
