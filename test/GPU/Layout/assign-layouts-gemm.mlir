// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-assign-layouts | FileCheck %s

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
#mma = #tile_nvidia.mma_sync<k = 16, a = f16, b = f16>
!s = memref<64x64xf16, #shared>
!h = memref<64x64xf16, #fragment>
!c = memref<64x64xf32, #fragment>

// CHECK-LABEL: @square(
// CHECK: tile.alloc layout(#[[C:tile.layout<4 x d1 \* 2, 8 x d0, 2 x d0 \* 32, 2 x d1 \* 32>]])
// CHECK-NEXT: tile.gemm {{.*}} split(2, 2, 1)
// CHECK-NEXT: tile.parallel {{.*}} layout(#[[C]])
func.func @square(%C: memref<64x64xf32>) {
  tile.kernel (%b) in (1) threads(128) {
    %s = tile.alloc : !s
    %c = tile.alloc : !c
    tile.gemm %s, %s, %c mma(#mma) : !s, !s, !c
    tile.parallel (%i, %j) in (64, 64) {
      %x = tile.load %c[%i, %j] : !c
      tile.store %x, %C[%i, %j] : memref<64x64xf32>
    }
  }
  return
}

// CHECK-LABEL: @policy(
// CHECK: tile.gemm {{.*}} split(1, 4, 1)
func.func @policy() {
  tile.kernel (%b) in (1) threads(128) {
    %s = tile.alloc : !s
    %c = tile.alloc : !c
    tile.gemm %s, %s, %c policy(full_col) mma(#mma) : !s, !s, !c
  }
  return
}

// CHECK-LABEL: @spare_warps(
// CHECK: tile.gemm {{.*}} split(1, 1, 3)
func.func @spare_warps() {
  tile.kernel (%block) in (1) threads(96) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    tile.gemm %a, %b, %c mma(#mma)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// Only a split by rows keeps the first result in registers as the second A.
// CHECK-LABEL: @chain(
// CHECK: tile.gemm {{.*}} split(4, 1, 1)
// CHECK-NOT: tile.alloc
// CHECK: tile.gemm {{.*}} split(4, 1, 1) : memref<64x64xf16, #fragment>
func.func @chain() {
  tile.kernel (%b) in (1) threads(128) {
    %s = tile.alloc : !s
    %h = tile.alloc : !h
    %c = tile.alloc : !c
    %d = tile.alloc : !c
    tile.gemm %s, %s, %c mma(#mma) : !s, !s, !c
    tile.parallel (%i, %j) in (64, 64) {
      %x = tile.load %c[%i, %j] : !c
      %y = arith.truncf %x : f32 to f16
      tile.store %y, %h[%i, %j] : !h
    }
    tile.gemm %h, %s, %d mma(#mma) : !h, !s, !c
  }
  return
}

// The given layout stays, so the GEMM gets an accumulator of its own.
// CHECK-LABEL: @accumulator_with_another_layout(
// CHECK: tile.alloc layout(#tile.layout<64 x d1, 2 x d0>)
// CHECK: %[[OWN:.*]] = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0
// CHECK: tile.gemm %{{.*}}, %[[OWN]] mma({{.*}}) split
func.func @accumulator_with_another_layout(%C: memref<64x64xf32>) {
  tile.kernel (%b) in (1) threads(128) {
    %s = tile.alloc : !s
    %c = tile.alloc layout(#tile.layout<64 x d1, 2 x d0>) : !c
    tile.gemm %s, %s, %c mma(#mma) : !s, !s, !c
    tile.parallel (%i, %j) in (64, 64) {
      %x = tile.load %c[%i, %j] : !c
      tile.store %x, %C[%i, %j] : memref<64x64xf32>
    }
  }
  return
}
