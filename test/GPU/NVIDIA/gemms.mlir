// RUN: tile-opt %s --tile-map=target=cuda | FileCheck %s

!a = memref<32x32xf16, #tile.scope<shared>>
!c = memref<32x32xf32, #tile.scope<fragment>>

// CHECK-LABEL: gpu.func @tensor_cores_kernel
// CHECK: tile.alloc {{.*}}xf16, #swizzled
// CHECK: tile_machine.read {{.*}} aligned : memref<32x32xf16> -> vector<8xf16>
// CHECK: gpu.barrier
// CHECK: tile_nvidia.load_matrix {{.*}} count(4) :
// CHECK: tile_nvidia.load_matrix {{.*}} count(4) transpose
// CHECK: tile_nvidia.mma {{.*}} k(16) types(f16, f16)
// CHECK: tile.shuffle xor
// CHECK: tile_machine.write {{.*}} aligned : vector<4xf16>, memref<32x32xf16>
func.func @tensor_cores(%A: memref<32x32xf16>, %C: memref<32x32xf16>) {
  %zero = arith.constant 0.0 : f32
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !a
    %c = tile.alloc : !c
    tile.copy %A to %a : memref<32x32xf16> to !a
    tile.fill %c, %zero : !c
    tile.gemm %a, %a, %c : !a, !a, !c
    tile.copy %c to %C : !c to memref<32x32xf16>
  }
  return
}

// CHECK-LABEL: gpu.func @exact_float32_kernel
// CHECK-NOT: tile_nvidia.mma
// CHECK: math.fma
// CHECK-NOT: tile_nvidia.mma
func.func @exact_float32(%A: memref<32x32xf32>, %C: memref<32x32xf32>) {
  tile.kernel (%b) in (1) threads(128) {
    tile.gemm %A, %A, %C : memref<32x32xf32>, memref<32x32xf32>, memref<32x32xf32>
  }
  return
}
