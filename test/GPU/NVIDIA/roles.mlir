// What the passes after --tile-gpu-specialize-warps do with a producer and a consumer.

// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-allocate-shared \
// RUN:   --tile-insert-barriers --tile-gpu-name-barriers | FileCheck %s
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-allocate-shared \
// RUN:   --tile-gpu-name-barriers --tile-gpu-distribute --tile-guard-accesses --tile-flatten-accesses \
// RUN:   --tile-gpu-outline-kernels --cse | FileCheck %s --check-prefix=OUT
// RUN: not tile-opt %s --tile-check-ops 2>&1 | FileCheck %s --check-prefix=AUTHOR

// AUTHOR: 'tile.kernel' op must leave extra warps and launch bounds to lowering

!stages = memref<2x128xi32, #tile.scope<shared>>
!tile = memref<128xi32, #tile.scope<shared>>
!variable = memref<i32, #tile.scope<local>>

// OUT-LABEL: gpu.func @roles_kernel
// OUT-SAME: known_block_size = array<i32: 256, 1, 1>
// OUT-SAME: tile.min_blocks = 2
// OUT: %[[X:.*]] = arith.remui %{{.*}}, %c64_i32
// OUT: %[[WARP:.*]] = tile.shuffle index
// OUT: %[[IS_PRODUCER:.*]] = arith.cmpi sge, %[[WARP]], %c4_i32
// OUT-NEXT: scf.if %[[IS_PRODUCER]]
// OUT-NEXT: set_registers 24
// OUT: } else {
// OUT-NEXT: set_registers 232 increase
// OUT-NOT: tile_machine.stage

// CHECK-LABEL: @roles
func.func @roles(%Y: memref<128xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64, 2) {
    %x = tile.thread_id 0
    // CHECK: tile.alloc offset(0) : memref<2x128xi32
    %a = tile.alloc : !stages
    // CHECK: tile.barrier{{$}}
    tile.barrier
    tile.partition warps(4 to 8) role("producer") {
      tile_nvidia.set_registers 24
      tile.store %n, %a[%zero, %zero] : !stages
    }
    // CHECK-NOT: tile.barrier
    // CHECK: role("consumer")
    tile.partition warps(0 to 4) role("consumer") {
      tile_nvidia.set_registers 232 increase
      // The producer is filling stages meanwhile.
      // CHECK: tile.alloc offset(1024) : memref<128xi32
      %before = tile.alloc : !tile
      tile.store %n, %before[%x] : !tile
      %cursor = tile.alloc : !variable
      tile.store %zero, %cursor[] : !variable
      // The consumer's own write needs a barrier in its trip, but none between trips.
      // CHECK-NOT: tile.barrier
      // CHECK: tile.store %{{.*}} : memref<2x128xi32
      // CHECK-NEXT: tile.barrier id(1) threads(128)
      // CHECK-NEXT: tile.load
      // CHECK-NOT: tile.barrier
      // CHECK: }
      scf.for %k = %zero to %n step %one : i32 {
        %index = tile.load %cursor[] : !variable
        %stage = tile_machine.stage %index of(2)
        tile.store %k, %a[%stage, %x] : !stages
        %first = tile.load %a[%stage, %zero] : !stages
        tile.store %first, %cursor[] : !variable
      }
      // CHECK: tile.alloc offset(0) : memref<128xi32
      // CHECK-NEXT: tile.barrier id(1) threads(128)
      %after = tile.alloc : !tile
      tile.store %n, %after[%x] : !tile
    }
  } {tile.extra_warps = 4 : i32, tile.min_blocks = 2 : i32}
  return
}
