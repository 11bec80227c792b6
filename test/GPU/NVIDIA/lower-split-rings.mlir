// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" \
// RUN:   --tile-gpu-lower-split-rings --canonicalize | FileCheck %s

!tensor = memref<640x64xf16>
!stages = memref<3x64x64xf16, #tile.scope<shared>>
!box = !tile.slice<64x64xf16>
!sum = memref<64x64xf32, #tile.scope<fragment>>

// Threads read the stage, so each warp meets and then arrives.
// CHECK-LABEL: @read_by_threads
// CHECK: mbarrier_init %[[FULL:.*]][%{{.*}}] arrivals(1)
// CHECK: mbarrier_init %[[EMPTY:.*]][%{{.*}}] arrivals(8)
// CHECK: role("producer")
// CHECK: %[[FREE:.*]] = tile_machine.stage %{{.*}} of(3)
// CHECK: mbarrier_wait %[[EMPTY]][%[[FREE]]]
// CHECK: mbarrier_arrive %[[FULL]][%[[FREE]]] expect(%c8192_i32)
// CHECK-NEXT: bulk_load {{.*}} on %[[FULL]][%[[FREE]]]
// CHECK: role("consumer")
// CHECK: %[[STAGE:.*]] = tile_machine.stage %{{.*}} of(3)
// CHECK: mbarrier_wait %[[FULL]][%[[STAGE]]]
// CHECK: tile.barrier warp
// CHECK: arith.remsi %{{.*}}, %c32_i32
// CHECK: mbarrier_arrive %[[EMPTY]][%[[STAGE]]]
func.func @read_by_threads(%A: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(256) {
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    tile.partition warps(8 to 9) role("producer") {
      %elected = tile_nvidia.elect
      scf.if %elected {
        scf.for %k = %zero to %n step %one : i32 {
          %free = tile_machine.ring_acquire %ring
          %from = tile.slice %A[%k, %zero] dims [0, 1] : !tensor to !box
          %to = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
          tile_machine.bulk_copy %from to %to : !box to !box
          tile_machine.ring_commit %ring
        }
      }
    }
    tile.partition warps(0 to 8) role("consumer") {
      scf.for %k = %zero to %n step %one : i32 {
        %stage = tile_machine.ring_wait %ring
        %x = tile.load %a[%stage, %zero, %zero] : !stages
        tile.store %x, %Y[%k, %zero] : !tensor
        tile_machine.ring_release %ring
      }
    }
  } {tile.extra_warps = 1 : i32}
  return
}

// A copy that may not happen expects its own bytes. Only `wgmma` reads the stage, so each warpgroup
// arrives once. Two stages are held at a time, so releases count for themselves.
// CHECK-LABEL: @two_waits_before_a_release
// CHECK: mbarrier_init %[[FULL:.*]][%{{.*}}] arrivals(1)
// CHECK: mbarrier_init %[[EMPTY:.*]][%{{.*}}] arrivals(2)
// CHECK: mbarrier_wait %[[EMPTY]]
// CHECK-NEXT: scf.if %arg2
// CHECK: mbarrier_expect %[[FULL]][%{{.*}}] bytes(%c8192_i32)
// CHECK-NEXT: bulk_load
// CHECK-NEXT: }
// CHECK-NEXT: mbarrier_arrive %[[FULL]][%{{[0-9]*}}] :
// CHECK: role("consumer")
// CHECK-NEXT: %[[OLDEST:.*]] = tile.alloc
// CHECK: mbarrier_wait %[[FULL]]
// CHECK-NOT: tile.barrier
// CHECK: %[[INDEX:.*]] = tile.load %[[OLDEST]][]
// CHECK-NEXT: %[[STAGE:.*]] = tile_machine.stage %[[INDEX]]
// CHECK: arith.remsi %{{.*}}, %c128_i32
// CHECK: mbarrier_arrive %[[EMPTY]][%[[STAGE]]]
func.func @two_waits_before_a_release(%A: !tensor, %n: i32, %wanted: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(256) {
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    tile.partition warps(8 to 9) role("producer") {
      %elected = tile_nvidia.elect
      scf.if %elected {
        scf.for %k = %zero to %n step %one : i32 {
          %free = tile_machine.ring_acquire %ring
          scf.if %wanted {
            %from = tile.slice %A[%k, %zero] dims [0, 1] : !tensor to !box
            %to = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
            tile_machine.bulk_copy %from to %to : !box to !box
          }
          tile_machine.ring_commit %ring
        }
      }
    }
    tile.partition warps(0 to 8) role("consumer") {
      %c = tile.alloc : !sum
      scf.for %k = %zero to %n step %one : i32 {
        %stage = tile_machine.ring_wait %ring
        %own = tile.slice %a[%stage, %zero, %zero] dims [1, 2] : !stages to !box
        tile.gemm %own, %own, %c mma(#tile_nvidia.wgmma<n = 32, a = f16, b = f16>) : !box, !box, !sum
        %is_later = arith.cmpi sgt, %k, %zero : i32
        scf.if %is_later {
          tile_machine.ring_release %ring
        }
      }
    }
  } {tile.extra_warps = 1 : i32}
  return
}

// -----

!stages = memref<3x64xf16, #tile.scope<shared>>

func.func @waits_in_the_producer() {
  tile.kernel (%b) in (1) threads(32) {
    %a = tile.alloc : !stages
    // expected-error @below {{expects to stand before a producer that fills its stages by bulk copies, and a consumer that waits for them}}
    %ring = tile_machine.ring %a : !stages
    tile.partition warps(1 to 2) {
      %stage = tile_machine.ring_wait %ring
    }
  } {tile.extra_warps = 1 : i32}
  return
}
