// DEFINE: %{map} = --tile-gpu-outline-kernels --tile-build-host-entry --tile-check-mapped
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" %{map} --tile-convert-to-emitc -o %t
// RUN: tile-translate %t --tile-to-cuda | FileCheck %s --check-prefix=CUDA
// RUN: tile-translate %t --tile-to-cuda --part=host | FileCheck %s --check-prefix=HOST
// RUN: tile-opt %s --tile-set-target="target=nvvm arch=sm_90a" %{map} --tile-convert-to-llvm --tile-convert-to-nvvm -o %t
// RUN: FileCheck %s --check-prefix=LLVM < %t
// RUN: tile-translate %t --tile-to-ptx | FileCheck %s --check-prefix=PTX

// CUDA: typedef struct __align__(64) { uint8_t opaque[128]; } TensorMap;
// CUDA: const __grid_constant__ TensorMap A_map)
// CUDA: prefetch_tensor_map(A_map);
// CUDA: asm volatile("prefetch.tensormap [%0];" :: "l"(&map) : "memory");

// HOST: &(tensor_map){A, 2, 128, 2,
// HOST: TileCudaLaunchWithMaps(context, "touch_kernel",
// HOST: touch: A is misaligned: it must start at a multiple of 16 bytes

// LLVM: llvm.call @TileCudaLaunchWithMaps

// PTX: .param .align 64 .b8 touch_kernel_param_0[128]
// PTX-NOT: .local
// PTX: cvta.param.u64 [[MAP:%rd[0-9]+]]
// PTX: prefetch.tensormap {{\[}}[[MAP]]];
func.func @touch(%A: memref<256x64xf16> {tile.name = "A"}) attributes {tile.program = "touch"} {
  tile.kernel (%b) in (1) threads(64) {
    %map = tile_nvidia.tensor_map %A box [128, 64] swizzle(128) : memref<256x64xf16>
    tile_nvidia.prefetch_tensor_map %map
  }
  return
}
