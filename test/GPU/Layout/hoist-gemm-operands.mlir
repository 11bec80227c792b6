// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-hoist-gemm-operands | FileCheck %s

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
#mma = #tile_nvidia.mma_sync<k = 16, a = f16, b = f16>

// The loop writes B, so only A moves.
// CHECK-LABEL: @constant_a(
// CHECK: %[[A:.*]] = tile.alloc : memref<16x32xf16, #shared>
// CHECK: %[[B:.*]] = tile.alloc : memref<32x8xf16, #shared>
// CHECK: %[[HELD:.*]] = tile.alloc layout(#[[LAYOUT:.*]]) : memref<16x32xf16, #fragment>
// CHECK-NEXT: tile.parallel {{.*}} layout(#[[LAYOUT]])
// CHECK-NEXT: tile.load %[[A]][
// CHECK-NEXT: tile.store %{{.*}}, %[[HELD]][
// CHECK: scf.for
// CHECK: tile.gemm %[[HELD]], %[[B]],
func.func @constant_a(%n: i32, %x: f16) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x32xf16, #shared>
    %b = tile.alloc : memref<32x8xf16, #shared>
    %c = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0>) : memref<16x8xf32, #fragment>
    scf.for %trip = %c0 to %n step %c1 : i32 {
      tile.store %x, %b[%c0, %c0] : memref<32x8xf16, #shared>
      tile.gemm %a, %b, %c mma(#mma) split(1, 1, 1)
          : memref<16x32xf16, #shared>, memref<32x8xf16, #shared>, memref<16x8xf32, #fragment>
    }
  }
  return
}

// CHECK-LABEL: @too_many_registers(
// CHECK: tile.gemm {{.*}} : memref<16x1024xf16, #shared>
func.func @too_many_registers(%n: i32, %x: f16) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x1024xf16, #shared>
    %b = tile.alloc : memref<1024x8xf16, #shared>
    %c = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0>) : memref<16x8xf32, #fragment>
    scf.for %trip = %c0 to %n step %c1 : i32 {
      tile.store %x, %b[%c0, %c0] : memref<1024x8xf16, #shared>
      tile.gemm %a, %b, %c mma(#mma) split(1, 1, 1)
          : memref<16x1024xf16, #shared>, memref<1024x8xf16, #shared>, memref<16x8xf32, #fragment>
    }
  }
  return
}
