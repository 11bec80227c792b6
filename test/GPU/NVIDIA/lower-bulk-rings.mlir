// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-lower-bulk-rings | FileCheck %s

!tensor = memref<9x128xf32>
!stages = memref<3x128xf32, #tile.scope<shared>>
!row = !tile.slice<128xf32>

// CHECK-LABEL: @three_stages
// CHECK: %[[FULL:.*]] = tile.alloc : memref<3xi64, #shared>
// CHECK: %[[S:.*]] = tile.alloc : memref<3x128xf32, #shared>
// CHECK: scf.for
// CHECK: tile_nvidia.mbarrier_arrive %[[FULL]][%[[FREE:.*]]] expect(%c512_i32
// CHECK-NEXT: tile_nvidia.bulk_load %{{.*}} on %[[FULL]][%[[FREE]]]
// CHECK: {tile.unroll}
// CHECK: %[[WARP:.*]] = tile.shuffle
// CHECK: %[[IS_FIRST:.*]] = arith.cmpi eq, %[[WARP]],
// CHECK-NEXT: scf.for
// CHECK: tile_nvidia.mbarrier_wait %[[FULL]][%[[STAGE:.*]]] parity
// CHECK: tile.load %[[S]][%[[STAGE]],
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: %[[AHEAD:.*]] = tile.load
// CHECK-NEXT: arith.cmpi slt, %[[AHEAD]], %arg2
// CHECK: scf.if %[[IS_FIRST]]
// CHECK-NEXT: tile_nvidia.elect
// CHECK: tile.slice %arg0[%[[AHEAD]],
// CHECK: tile_nvidia.bulk_load
// CHECK-NOT: tile_machine.ring
func.func @three_stages(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !stages
    %ring = tile_machine.ring %s : !stages
    scf.for %k = %zero to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      %from = tile.slice %X[%k, %zero] dims [1] : !tensor to !row
      %to = tile.slice %s[%free, %zero] dims [1] : !stages to !row
      tile_machine.bulk_copy %from to %to : !row to !row
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %y = tile.load %s[%stage, %n] : !stages
      tile.store %y, %Y[%k, %n] : !tensor
      tile_machine.ring_release %ring
    }
  }
  return
}

// A skipped copy expects no bytes, but its stage still gets an arrival. The
// barrier stands outside the release's branch, and the last release has none.
// CHECK-LABEL: @conditional_copy_and_late_release
// CHECK: tile_nvidia.mbarrier_expect
// CHECK-NEXT: tile_nvidia.bulk_load
// CHECK-NEXT: }
// CHECK-NEXT: tile_nvidia.mbarrier_arrive %{{[^ ]*}} :
// CHECK: tile_nvidia.mbarrier_wait
// CHECK: tile.barrier
// CHECK-NEXT: %[[IS_LATER:.*]] = arith.cmpi sgt
// CHECK-NEXT: scf.if %[[IS_LATER]]
// CHECK-NOT: tile.barrier
// CHECK: tile_nvidia.bulk_load
// CHECK-NOT: tile.barrier
// CHECK-NOT: tile_nvidia.bulk_load
// CHECK: return
func.func @conditional_copy_and_late_release(%X: !tensor, %n: i32, %wanted: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !stages
    %ring = tile_machine.ring %s : !stages
    scf.for %k = %zero to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      scf.if %wanted {
        %from = tile.slice %X[%k, %zero] dims [1] : !tensor to !row
        %to = tile.slice %s[%free, %zero] dims [1] : !stages to !row
        tile_machine.bulk_copy %from to %to : !row to !row
      }
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %is_later = arith.cmpi sgt, %k, %zero : i32
      scf.if %is_later {
        tile_machine.ring_release %ring
      }
    }
    %has_trips = arith.cmpi sgt, %n, %zero : i32
    scf.if %has_trips {
      tile_machine.ring_release %ring
    }
  }
  return
}

// -----

!stages = memref<2x128xf32, #tile.scope<shared>>
!row = !tile.slice<128xf32>

func.func @no_loop(%X: memref<128xf32>, %zero: i32) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !stages
    // expected-error @below {{expects one loop beside it, whose trips each acquire and commit}}
    %ring = tile_machine.ring %s : !stages
    %free = tile_machine.ring_acquire %ring
    %to = tile.slice %s[%free, %zero] dims [1] : !stages to !row
    tile_machine.bulk_copy %X to %to : memref<128xf32> to !row
    tile_machine.ring_commit %ring
  }
  return
}

// -----

!stages = memref<2x128xf32, #tile.scope<shared>>
!row = !tile.slice<128xf32>

func.func @wait_before_the_bounds(%X: memref<128xf32>, %zero: i32) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !stages
    // expected-error @below {{expects a producer that can run before its first step}}
    %ring = tile_machine.ring %s : !stages
    %stage = tile_machine.ring_wait %ring
    scf.for %k = %zero to %stage step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      %to = tile.slice %s[%free, %zero] dims [1] : !stages to !row
      tile_machine.bulk_copy %X to %to : memref<128xf32> to !row
      tile_machine.ring_commit %ring
    }
  }
  return
}

// -----

!stages = memref<2x128xf32, #tile.scope<shared>>
!row = !tile.slice<128xf32>

func.func @two_partitions(%X: memref<128xf32>, %zero: i32) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !stages
    // expected-error @below {{expects all the threads of one partition to take each of its steps}}
    %ring = tile_machine.ring %s : !stages
    scf.for %k = %zero to %one step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      %to = tile.slice %s[%free, %zero] dims [1] : !stages to !row
      tile_machine.bulk_copy %X to %to : memref<128xf32> to !row
      tile_machine.ring_commit %ring
      tile.partition warps(0 to 1) {
        %stage = tile_machine.ring_wait %ring
      }
    }
  }
  return
}
