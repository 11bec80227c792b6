// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func.func @ops
func.func @ops(%A: memref<?x64xf16>, %B: memref<4096xf32>, %m: i64, %holds: i1) {
  // CHECK: %[[MAP:.*]] = tile_nvidia.tensor_map %{{.*}} box [128, 64] swizzle(128) : memref<?x64xf16>
  %a = tile_nvidia.tensor_map %A box [128, 64] swizzle(128) : memref<?x64xf16>
  // CHECK: tile_nvidia.tensor_map %{{.*}} box [256] : memref<4096xf32>
  %b = tile_nvidia.tensor_map %B box [256] : memref<4096xf32>
  // CHECK: tile_nvidia.prefetch_tensor_map %[[MAP]]
  tile_nvidia.prefetch_tensor_map %a
  // CHECK: tile_machine.describe_tensor %{{.*}} bytes(2) sizes(%{{.*}}) strides(%{{.*}}) box [64] swizzle(128) : memref<?x64xf16>
  %c = tile_machine.describe_tensor %A bytes(2) sizes(%m) strides(%m) box [64] swizzle(128) : memref<?x64xf16>
  // CHECK: tile_machine.assume %{{.*}}, "A is empty"
  tile_machine.assume %holds, "A is empty"
  return
}

// -----

func.func @shared(%a: memref<64xf16, #tile.scope<shared>>) {
  // expected-error @below {{expects a tensor whose elements are whole bytes}}
  %map = tile_nvidia.tensor_map %a box [64] : memref<64xf16, #tile.scope<shared>>
  return
}

// -----

func.func @rank(%A: memref<2x2x2x2x2x8xf16>) {
  // expected-error @below {{expects a tensor of 1 to 5 dimensions, but it has 6}}
  %map = tile_nvidia.tensor_map %A box [1, 1, 1, 1, 1, 8] : memref<2x2x2x2x2x8xf16>
  return
}

// -----

func.func @long_box(%A: memref<512x8xf16>) {
  // expected-error @below {{expects the box to have an extent from 1 to 256 in each of the tensor's 2 dimensions}}
  %map = tile_nvidia.tensor_map %A box [512, 8] : memref<512x8xf16>
  return
}

// -----

func.func @swizzle(%A: memref<8x8xf16>) {
  // expected-error @below {{expects a swizzle of 32, 64 or 128 bytes, but got 16}}
  %map = tile_nvidia.tensor_map %A box [8, 8] swizzle(16) : memref<8x8xf16>
  return
}

// -----

func.func @wide_box(%A: memref<8x64xf16>) {
  // expected-error @below {{no longer than any swizzle, but they have 128}}
  %map = tile_nvidia.tensor_map %A box [8, 64] swizzle(64) : memref<8x64xf16>
  return
}

// -----

func.func @description(%A: memref<8x64xf16>, %n: i64) {
  // expected-error @below {{expects a size and a stride for each of the box's 2 dimensions}}
  %map = tile_machine.describe_tensor %A bytes(2) sizes(%n) strides(%n) box [8, 64] : memref<8x64xf16>
  return
}

// -----

func.func @order(%map: !tile.tensor_map, %context: !tile.handle, %n: i64) {
  // expected-error @below {{expects tensor maps after all other arguments}}
  %status = tile_machine.launch_gpu @kernels::@k(%map, %n) on %context
      grid(%n, %n, %n) threads [32, 1, 1] shared(0) : !tile.tensor_map, i64
  return
}
