// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-overlap-gemms | FileCheck %s

!tile = memref<64x64xf16, #tile.scope<shared>>
!c = memref<64x64xf32, #tile.scope<fragment>>

// CHECK-LABEL: @waits_at_once(
// CHECK: tile.gemm %[[A:.*]], %[[B:.*]], %[[C:[0-9]+]] mma(#tile_nvidia.wgmma<n = 64, a = f16, b = f16, async = true>)
// CHECK-NEXT: tile_machine.gemm_wait pending(0) %[[A]], %[[B]], %[[C]] :
func.func @waits_at_once() {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %b = tile.alloc : !tile
    %c = tile.alloc : !c
    tile.gemm %a, %b, %c mma(#tile_nvidia.wgmma<n = 64, a = f16, b = f16>) : !tile, !tile, !c
  }
  return
}

// CHECK-LABEL: @synchronous(
// CHECK-NOT: gemm_wait
func.func @synchronous() {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %c = tile.alloc : !c
    tile.gemm %a, %a, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) : !tile, !tile, !c
  }
  return
}
