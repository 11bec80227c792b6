// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-lower-bulk-loads | FileCheck %s
// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-lower-bulk-loads --tile-insert-barriers | FileCheck %s --check-prefix=ORDER

!tensor = memref<128xf32>
!tile = memref<128xf32, #tile.scope<shared>>

// CHECK-LABEL: @waits_at_the_first_use
// CHECK: tile_nvidia.elect
// CHECK: tile_nvidia.mbarrier_arrive %[[FULL:.*]][{{.*}}] expect(%c512_i32
// CHECK-NEXT: tile_nvidia.bulk_load %arg0 to %[[S:.*]] on %[[FULL]]
// CHECK: tile.store
// CHECK-NEXT: tile_nvidia.mbarrier_wait %[[FULL]][{{.*}}] parity(%c0_i32
// CHECK-NEXT: tile.load %[[S]]

// The wait is all that a read needs.
// ORDER-LABEL: @waits_at_the_first_use
// ORDER: tile_nvidia.bulk_load
// ORDER-NOT: tile.barrier
// ORDER: return
func.func @waits_at_the_first_use(%X: !tensor, %Y: !tensor, %n: i32, %x: f32) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !tile
    tile_machine.bulk_copy %X to %s : !tensor to !tile
    tile.store %x, %Y[%n] : !tensor
    %y = tile.load %s[%n] : !tile
  }
  return
}

// CHECK-LABEL: @under_a_condition_in_a_loop
// CHECK: %[[PHASE:.*]] = tile.alloc : memref<i32, #local>
// CHECK: scf.for
// CHECK-NEXT: scf.if %arg2
// CHECK: tile.barrier
// CHECK: tile_nvidia.bulk_load
// CHECK: %[[PARITY:.*]] = tile.load %[[PHASE]]
// CHECK-NEXT: tile_nvidia.mbarrier_wait %{{.*}} parity(%[[PARITY]])
// CHECK: %[[NEXT:.*]] = arith.xori %[[PARITY]]
// CHECK-NEXT: tile.store %[[NEXT]], %[[PHASE]]
// CHECK-NEXT: }
func.func @under_a_condition_in_a_loop(%X: !tensor, %n: i32, %wanted: i1) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !tile
    scf.for %k = %one to %n step %one : i32 {
      scf.if %wanted {
        tile_machine.bulk_copy %X to %s : !tensor to !tile
      }
      %y = tile.load %s[%k] : !tile
    }
  }
  return
}

// ORDER-LABEL: @for_other_partitions
// ORDER: tile_nvidia.mbarrier_wait
// ORDER-NEXT: }
// ORDER-NEXT: tile.barrier
// ORDER-NEXT: tile.load
func.func @for_other_partitions(%X: !tensor, %n: i32) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !tile
    tile.partition warps(1 to 2) {
      tile_machine.bulk_copy %X to %s : !tensor to !tile
    }
    %y = tile.load %s[%n] : !tile
  }
  return
}

// CHECK-LABEL: @no_room
// CHECK-NOT: mbarrier
// CHECK: tile.parallel
// CHECK-NOT: bulk
// CHECK: return
func.func @no_room(%X: memref<227x256xf32>) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : memref<227x256xf32, #tile.scope<shared>>
    tile_machine.bulk_copy %X to %s : memref<227x256xf32> to memref<227x256xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @too_early(%X: memref<128xf32>, %n: i32) {
  // expected-error @below {{needs its pipelines planned, and their rings lowered, first}}
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : memref<128xf32, #tile.scope<shared>>
    tile.pipelined %k = %n to %n stages(2) : i32 {
      tile_machine.bulk_copy %X to %s : memref<128xf32> to memref<128xf32, #tile.scope<shared>>
    }
  }
  return
}
