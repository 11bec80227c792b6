// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" \
// RUN:     --tile-gpu-choose-swizzles --tile-gpu-distribute --mlir-print-local-scope | FileCheck %s

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
#one = #tile.layout<4 x d1 * 2, 8 x d0, 4 x d0 * 16>
#two = #tile.layout<4 x d1 * 2, 8 x d0, 8 x d0 * 16>

// A has K last, in panels of 64 bytes. B has N last, in two panels of 128.
// CHECK-LABEL: @from_shared_memory(
// CHECK: tile.shuffle index
// CHECK: %[[A:.*]] = tile.alloc : memref<128x32xf16, #tile.swizzle<width = 8, rows = 2, phases = 4, panels = true>>
// CHECK: %[[B:.*]] = tile.alloc : memref<32x128xf16, #tile.swizzle<width = 8, rows = 1, phases = 8, panels = true>>
// CHECK: %[[C:.*]] = tile.alloc : memref<2x32xf32, #tile.scope<local>>
// CHECK: tile_nvidia.matrix_start %[[A]] leading(16)
// CHECK: %[[LEFT:.*]] = tile_nvidia.matrix_descriptor {{.*}} swizzle(64) stride(512)
// CHECK: tile_nvidia.matrix_start %[[B]] leading(4096)
// CHECK: %[[RIGHT:.*]] = tile_nvidia.matrix_descriptor {{.*}} swizzle(128) stride(1024)
// CHECK: tile_nvidia.pin_registers %[[C]]
// CHECK-NEXT: tile_nvidia.wgmma_fence
// CHECK: %[[ROWS:.*]] = arith.addi %[[LEFT]],
// CHECK: %[[COLUMNS:.*]] = arith.addi %[[RIGHT]],
// CHECK: tile_nvidia.wgmma {{.*}} %[[ROWS]], %[[COLUMNS]], %[[C]][{{.*}}] pitch(32) accumulate(%true{{.*}}) transpose_b
// CHECK: tile_nvidia.wgmma_commit
// CHECK-NEXT: tile_nvidia.wgmma_wait 0
// CHECK-NEXT: tile_nvidia.pin_registers %[[C]]
func.func @from_shared_memory() {
  tile.kernel (%block) in (1) threads(256) {
    %a = tile.alloc : memref<128x32xf16, #shared>
    %b = tile.alloc : memref<32x128xf16, #shared>
    %c = tile.alloc layout(#two) : memref<128x128xf32, #fragment>
    tile.gemm %a, %b, %c mma(#tile_nvidia.wgmma<n = 128, a = f16, b = f16>) split(2, 1, 1)
        : memref<128x32xf16, #shared>, memref<32x128xf16, #shared>, memref<128x128xf32, #fragment>
  }
  return
}

#async = #tile_nvidia.wgmma<n = 8, a = f16, b = f16, async = true>
!a = memref<64x16xf16, #fragment>
!b = memref<16x8xf16, #shared>
!c = memref<64x8xf32, #fragment>

// Each wait pins only the fragments that it hands back.
// CHECK-LABEL: @two_in_flight(
// CHECK-NOT: tile.shuffle
// CHECK: %[[A:.*]] = tile.alloc : memref<2x4xf16, #tile.scope<local>>
// CHECK: %[[FIRST:.*]] = tile.alloc : memref<2x2xf32, #tile.scope<local>>
// CHECK: %[[SECOND:.*]] = tile.alloc : memref<2x2xf32, #tile.scope<local>>
// CHECK: leading(128)
// CHECK-NEXT: swizzle(16) stride(256)
// CHECK: tile_nvidia.pin_registers %[[A]]
// CHECK-NEXT: tile_nvidia.wgmma_fence
// CHECK: tile_nvidia.wgmma {{.*}} %[[A]][{{.*}}] pitch(4), {{.*}}, %[[FIRST]][{{.*}}] pitch(2) accumulate(%false
// CHECK-NEXT: tile_nvidia.wgmma_commit
// CHECK-NOT: wgmma_wait
// CHECK: tile_nvidia.wgmma_commit
// CHECK-NEXT: tile_nvidia.wgmma_wait 1
// CHECK-NEXT: tile_nvidia.pin_registers %[[FIRST]]
// CHECK-NEXT: tile_nvidia.wgmma_wait 0
// CHECK-NEXT: tile_nvidia.pin_registers %[[A]]
// CHECK-NEXT: tile_nvidia.pin_registers %[[SECOND]]
func.func @two_in_flight() {
  %true = arith.constant true
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc layout(#one) : !a
    %b = tile.alloc : !b
    %first = tile.alloc layout(#one) : !c
    %second = tile.alloc layout(#one) : !c
    tile.gemm %a, %b, %first clear_accum(%true) mma(#async) split(1, 1, 1) : !a, !b, !c
    tile.gemm %a, %b, %second mma(#async) split(1, 1, 1) : !a, !b, !c
    tile_machine.gemm_wait pending(1) %first : !c
    tile_machine.gemm_wait pending(0) %a, %b, %second : !a, !b, !c
  }
  return
}
