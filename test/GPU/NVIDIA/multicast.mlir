// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" \
// RUN:   --tile-gpu-lower-split-rings --tile-gpu-expand-boxes --canonicalize | tile-opt --split-input-file | FileCheck %s

!tensor = memref<640x64xf16>
!stages = memref<3x64x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 8, panels = true>>
!box = !tile.slice<64x64xf16>

// Each block expects the whole stage, and loads half of its rows. Both blocks' warps free it.
// CHECK-LABEL: @half_a_box
// CHECK: mbarrier_init %[[FULL:.*]][%{{.*}}] arrivals(1)
// CHECK: mbarrier_init %[[EMPTY:.*]][%{{.*}}] arrivals(8)
// CHECK: mbarrier_init_fence
// CHECK: tile_nvidia.cluster_sync
// CHECK-NEXT: role("producer")
// CHECK: mbarrier_arrive %[[FULL]][%{{.*}}] expect(%c8192_i32)
// CHECK: %[[RANK:.*]] = tile_nvidia.cluster_rank of(2)
// CHECK: arith.muli %[[RANK]], %c32_i32
// CHECK: tensor_map %arg0 box [32, 64]
// CHECK: load_box {{.*}} multicast
// CHECK: scf.for %{{.*}} = %c0_i32 to %c3_i32
// CHECK: mbarrier_wait %[[EMPTY]]
// CHECK: role("consumer")
// CHECK: %[[LANE:.*]] = arith.remsi %{{.*}}, %c32_i32
// CHECK: arith.cmpi slt, %[[LANE]], %c2_i32
// CHECK: cluster_arrive %[[EMPTY]][%{{.*}}] in(%[[LANE]])
func.func @half_a_box(%A: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    tile.partition warps(4 to 5) role("producer") {
      %elected = tile_nvidia.elect
      scf.if %elected {
        scf.for %k = %zero to %n step %one : i32 {
          %free = tile_machine.ring_acquire %ring
          %from = tile.slice %A[%k, %zero] dims [0, 1] : !tensor to !box
          %to = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
          tile_machine.bulk_copy %from to %to multicast : !box to !box
          tile_machine.ring_commit %ring
        }
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      scf.for %k = %zero to %n step %one : i32 {
        %stage = tile_machine.ring_wait %ring
        %x = tile.load %a[%stage, %zero, %zero] : !stages
        tile.store %x, %Y[%k, %zero] : !tensor
        tile_machine.ring_release %ring
      }
    }
  } {tile.extra_warps = 1 : i32, tile.cluster_size = 2 : i32}
  return
}

// -----

func.func @no_cluster(%A: memref<64x64xf16>) {
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : memref<64x64xf16, #tile.scope<shared>>
    // expected-error @below {{can multicast only a producer's load, in a cluster of 2 blocks}}
    tile_machine.bulk_copy %A to %a multicast : memref<64x64xf16> to memref<64x64xf16, #tile.scope<shared>>
  }
  return
}

// -----

!line = memref<64xf16, #tile.scope<shared>>
!barriers = memref<1xi64, #tile.scope<shared>>

func.func @one_line(%A: memref<64xf16>, %i: i32) {
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !line
    %full = tile.alloc : !barriers
    // expected-error @below {{expects a tile that halves into equal boxes}}
    tile_nvidia.bulk_load %A to %a on %full[%i] multicast : memref<64xf16> to !line, !barriers
  } {tile.cluster_size = 2 : i32}
  return
}
