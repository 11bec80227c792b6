// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-rotate-gemms | FileCheck %s
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=ping-pong" --tile-gpu-rotate-gemms \
// RUN:   | FileCheck %s --check-prefix=APART --implicit-check-not=tile_nvidia.turn

!q = memref<128x64xf16, #tile.scope<shared>>
!tile = memref<64x64xf16, #tile.scope<shared>>
!stages = memref<2x64x64xf16, #tile.scope<shared>>
!stage = !tile.slice<64x64xf16>
!p = memref<128x64xf16, #tile.scope<fragment>>
!c = memref<128x64xf32, #tile.scope<fragment>>
#rows = #tile.layout<4 x d1 * 2, 8 x d0, 8 x d0 * 16>
#wgmma = #tile_nvidia.wgmma<n = 64, a = f16, b = f16>

// CHECK-LABEL: @two_gemms(
// CHECK: %[[RING:.*]] = tile_machine.ring
// CHECK: %[[P:.*]] = tile.alloc {{.*}}xf16, #fragment>
// CHECK: scf.if
// CHECK: tile.gemm
// CHECK-NOT: tile.gemm
// CHECK: scf.if
// CHECK-NEXT: tile_nvidia.turn %[[NEXT:.*]] ids(1, 2) pass
// CHECK: scf.for
// CHECK: tile_nvidia.turn %[[OWN:.*]] ids(1, 2)
// CHECK-NEXT: tile.gemm
// CHECK: ring_wait %[[RING]]
// CHECK: tile.gemm %[[P]], %{{.*}}, %[[O:[0-9]+]] mma
// CHECK-NEXT: tile_nvidia.turn %[[NEXT]] ids(1, 2) pass
// CHECK-NEXT: ring_release %[[RING]]
// CHECK: math.exp2
// CHECK: tile.store %{{.*}}, %[[O]][
// CHECK: tile.store %{{.*}}, %[[P]][
// CHECK: scf.if
// CHECK-NEXT: tile_nvidia.turn %[[OWN]] ids(1, 2)
// CHECK: ring_wait %[[RING]]
// CHECK: tile.gemm %[[P]], %{{.*}}, %[[O]] mma
// CHECK-NEXT: ring_release %[[RING]]
// APART-LABEL: @two_gemms(
// APART-COUNT-4: tile.gemm
func.func @two_gemms(%x: f32, %limit: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(256) {
    %q = tile.alloc : !q
    %keys = tile.alloc : !tile
    %values = tile.alloc : !stages
    %o = tile.alloc layout(#rows) : !c
    %ring = tile_machine.ring %values : !stages
    scf.for %k = %zero to %limit step %one : i32 {
      %s = tile.alloc layout(#rows) : !c
      tile.gemm %q, %keys, %s mma(#wgmma) split(2, 1, 1) : !q, !tile, !c
      tile.parallel (%i, %j) in (128, 64) layout(#rows) {
        tile.store %x, %o[%i, %j] : !c
      }
      tile.parallel (%i, %j) in (128, 64) layout(#rows) {
        %score = tile.load %s[%i, %j] : !c
        %weight = math.exp2 %score : f32
        tile.store %weight, %s[%i, %j] : !c
      }
      %p = tile.alloc layout(#rows) : !p
      tile.parallel (%i, %j) in (128, 64) layout(#rows) {
        %weight = tile.load %s[%i, %j] : !c
        %half = arith.truncf %weight : f32 to f16
        tile.store %half, %p[%i, %j] : !p
      }
      %stage = tile_machine.ring_wait %ring
      %part = tile.slice %values[%stage, %zero, %zero] dims [1, 2] : !stages to !stage
      tile.gemm %p, %part, %o mma(#wgmma) split(2, 1, 1) : !p, !stage, !c
      tile_machine.ring_release %ring
    }
  }
  return
}

// CHECK-LABEL: @one_stage_for_both(
// CHECK-NOT: scf.if
// CHECK-COUNT-2: tile.gemm
// CHECK-NOT: tile.gemm
func.func @one_stage_for_both(%limit: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(256) {
    %q = tile.alloc : !q
    %keys = tile.alloc : !stages
    %o = tile.alloc layout(#rows) : !c
    %ring = tile_machine.ring %keys : !stages
    scf.for %k = %zero to %limit step %one : i32 {
      %s = tile.alloc layout(#rows) : !c
      %p = tile.alloc layout(#rows) : !p
      %stage = tile_machine.ring_wait %ring
      %part = tile.slice %keys[%stage, %zero, %zero] dims [1, 2] : !stages to !stage
      tile.gemm %q, %part, %s mma(#wgmma) split(2, 1, 1) : !q, !stage, !c
      tile.parallel (%i, %j) in (128, 64) layout(#rows) {
        %score = tile.load %s[%i, %j] : !c
        %half = arith.truncf %score : f32 to f16
        tile.store %half, %p[%i, %j] : !p
      }
      tile.gemm %p, %part, %o mma(#wgmma) split(2, 1, 1) : !p, !stage, !c
      tile_machine.ring_release %ring
    }
  }
  return
}
