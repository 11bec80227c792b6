// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-lower-mbarriers | FileCheck %s

!barriers = memref<2xi64, #tile.scope<shared>>
!tensor = memref<128xf32>
!tile = memref<128xf32, #tile.scope<shared>>

// CHECK-LABEL: @all_arrive
// CHECK: tile_nvidia.mbarrier_init %[[B:.*]][{{.*}}] arrivals(64)
// CHECK: tile_nvidia.mbarrier_init %[[B]][{{.*}}] arrivals(1)
// CHECK-NEXT: tile_nvidia.mbarrier_init_fence
// CHECK: tile.barrier
// CHECK: tile_nvidia.elect
// CHECK: tile_nvidia.mbarrier_expect %[[B]][%arg1] bytes(%c512_i32
// CHECK-NEXT: tile_nvidia.bulk_load
// CHECK-NOT: tile.barrier
// CHECK: tile.mbarrier_arrive
func.func @all_arrive(%X: !tensor, %i: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %b = tile.alloc : !barriers
    tile.mbarriers %b arrivals [64, 1] : !barriers
    %s = tile.alloc : !tile
    tile.tma_copy %X to %s on %b[%i] : !barriers : !tensor to !tile
    tile.mbarrier_arrive %b[%i] : !barriers
  }
  return
}

// The bytes must be expected before another thread's arrival ends the phase.
// CHECK-LABEL: @one_arrives
// CHECK: tile_nvidia.bulk_load
// CHECK: tile.barrier
// CHECK: scf.if
// CHECK-NEXT: tile.mbarrier_arrive
func.func @one_arrives(%X: !tensor, %i: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %b = tile.alloc : !barriers
    tile.mbarriers %b arrivals [1, 1] : !barriers
    %s = tile.alloc : !tile
    tile.tma_copy %X to %s on %b[%i] : !barriers : !tensor to !tile
    %t = tile.thread_id 0
    %is_chosen = arith.cmpi eq, %t, %i : i32
    scf.if %is_chosen {
      tile.mbarrier_arrive %b[%i] : !barriers
    }
  }
  return
}
