// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-gpu-outline-kernels | FileCheck %s

// Equal maps are one parameter, even through two views, and follow the others.
// CHECK-LABEL: gpu.func @merged_kernel(
// CHECK-SAME: %{{[^:]*}}: memref<8xi32>{{[^%]*}}, %[[WIDE:[^:]*]]: !tile.tensor_map, %[[NARROW:[^:]*]]: !tile.tensor_map)
// CHECK: gpu.thread_id x
// CHECK: scf.if
// CHECK-NEXT: tile_nvidia.prefetch_tensor_map %[[WIDE]]
// CHECK-NEXT: tile_nvidia.prefetch_tensor_map %[[NARROW]]
// CHECK-NEXT: }
// CHECK-NOT: tile_nvidia.tensor_map
// CHECK-LABEL: func.func @merged(
// CHECK-SAME: %[[A:[^:]*]]: memref<8192xi8> {tile.align = 16
// CHECK-NOT: tile_machine.assume
// CHECK: %[[WIDE:.*]] = tile_machine.describe_tensor %[[A]] bytes(2) sizes(%c64{{.*}}, %c64{{.*}}) strides(%c64{{.*}}, %c1{{.*}}) box [8, 64] swizzle(128)
// CHECK: %[[NARROW:.*]] = tile_machine.describe_tensor %[[A]] {{.*}} box [8, 32] swizzle(64)
// CHECK: tile_machine.launch_gpu @kernels::@merged_kernel(%{{.*}}, %[[WIDE]], %[[NARROW]])
func.func @merged(%A: memref<8192xi8>, %Y: memref<8xi32>) {
  tile.kernel (%b) in (1) threads(64) {
    %first = tile.view %A : memref<8192xi8> to memref<64x64xf16>
    %second = tile.view %A : memref<8192xi8> to memref<64x64xf16>
    %wide = tile_nvidia.tensor_map %first box [8, 64] swizzle(128) : memref<64x64xf16>
    %same = tile_nvidia.tensor_map %second box [8, 64] swizzle(128) : memref<64x64xf16>
    %narrow = tile_nvidia.tensor_map %first box [8, 32] swizzle(64) : memref<64x64xf16>
    tile_machine.write %b, %Y[%b : i32] : i32, memref<8xi32>
    tile_nvidia.prefetch_tensor_map %wide
    tile_nvidia.prefetch_tensor_map %same
    tile_nvidia.prefetch_tensor_map %narrow
  }
  return
}

// -----

// CHECK-LABEL: func.func @dynamic(
// CHECK: tile_machine.assume %{{.*}}, "A does not suit a tensor map
// CHECK-NEXT: tile_machine.describe_tensor
func.func @dynamic(%A: memref<?x?xf16> {tile.name = "A"}, %m: i32, %k: i32) {
  tile.bind %A sizes(%m, %k) : memref<?x?xf16>
  tile.kernel (%b) in (%m) threads(64) {
    %map = tile_nvidia.tensor_map %A box [8, 64] : memref<?x?xf16>
    tile_nvidia.prefetch_tensor_map %map
  }
  return
}

// -----

func.func @unknown_to_host(%A: memref<4096xf16>) {
  tile.kernel (%b) in (4) threads(64) {
    %rows = tile.view %A sizes(%b) : memref<4096xf16> to memref<?x64xf16>
    // expected-error @below {{expects a tensor whose sizes and strides the host knows}}
    %map = tile_nvidia.tensor_map %rows box [8, 64] : memref<?x64xf16>
    tile_nvidia.prefetch_tensor_map %map
  }
  return
}
