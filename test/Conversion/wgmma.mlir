// The ops of a warpgroup's GEMM round-trip, and both back ends lower them.

// RUN: tile-opt %s | tile-opt --tile-set-target="target=nvvm arch=sm_90a" --tile-check-mapped --tile-convert-to-nvvm \
// RUN:   | FileCheck %s --check-prefix=NVVM
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-convert-to-emitc \
// RUN:   | tile-translate --tile-to-cuda -o %t.cu
// RUN: FileCheck %s --check-prefix=CUDA < %t.cu
// RUN: %if nvcc %{ nvcc -arch=sm_90a -Werror all-warnings -cubin %t.cu -o %t.cubin %}

!shared = memref<64x64xf16, #tile.scope<shared>>
!words = memref<2x8xi8, #tile.scope<local>>
!floats = memref<2x2xf32, #tile.scope<local>>
!sums = memref<2x2xi32, #tile.scope<local>>

// NVVM: llvm.mlir.global external @shared_memory() {addr_space = 3 : i32, alignment = 1024 : i64}
// CUDA: extern __shared__ __align__(1024) uint8_t shared_memory[];
gpu.module @kernels {
  // CUDA-LABEL: void warpgroup(
  gpu.func @warpgroup(%adds: i1) kernel {
    %c0 = arith.constant 0 : i32
    %tile = tile.alloc offset(0) : !shared
    %a = memref.alloca() {alignment = 16} : !words
    %c = memref.alloca() {alignment = 16} : !floats
    %sums = memref.alloca() {alignment = 16} : !sums
    // NVVM: nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
    // CUDA: fence_proxy_async();
    tile_nvidia.fence_proxy
    // NVVM: llvm.inline_asm has_side_effects "", "=r,=r,=r,=r,0,1,2,3"
    // CUDA-NEXT: pin_words<4>(a);
    tile_nvidia.pin_registers %a : !words
    // NVVM: nvvm.wgmma.fence.aligned
    // CUDA-NEXT: wgmma_fence();
    tile_nvidia.wgmma_fence
    // NVVM: llvm.mlir.constant(65536 : i32)
    // CUDA-NEXT: int32_t start = matrix_start<16>(tile);
    %start = tile_nvidia.matrix_start %tile leading(16) : !shared
    // The high word has the swizzle's mode, 1, and a stride of 64 units.
    // NVVM: llvm.inline_asm "mov.b64 $0, {$1, 0x40000040};"
    // CUDA-NEXT: int64_t b = descriptor_swizzle128_stride1024(start);
    %b = tile_nvidia.matrix_descriptor %start swizzle(128) stride(1024)
    // NVVM: "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {$0, $1, $2, $3}, $4, $5, $10, 1, 1, 0, 1;", "=f,=f,=f,=f,l,l,0,1,2,3,b,~{memory}"
    // CUDA-NEXT: wgmma_m64n8k16_f16<0, 1>(b, b, c, 2, adds);
    tile_nvidia.wgmma #tile_nvidia.wgmma<n = 8, a = f16, b = f16>
        %b, %b, %c[%c0] pitch(2) accumulate(%adds) transpose_b : i64, !floats
    // NVVM: "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.u8 {$0, $1, $2, $3}, {$4, $5, $6, $7}, $8, $13;"
    // CUDA-NEXT: wgmma_m64n8k32_s8_u8_from_registers(a, 2, b, sums, 2, adds);
    tile_nvidia.wgmma #tile_nvidia.wgmma<n = 8, a = i8, b = ui8>
        %a[%c0] pitch(8), %b, %sums[%c0] pitch(2) accumulate(%adds) : !words, !sums
    // NVVM: nvvm.wgmma.commit.group.sync.aligned
    // CUDA-NEXT: wgmma_commit();
    tile_nvidia.wgmma_commit
    // NVVM: nvvm.wgmma.wait.group.sync.aligned 0
    // CUDA-NEXT: wgmma_wait<0>();
    tile_nvidia.wgmma_wait 0
    // NVVM: llvm.inline_asm has_side_effects "", "=f,=f,=f,=f,0,1,2,3"
    // CUDA-NEXT: pin_floats<4>(c);
    tile_nvidia.pin_registers %c : !floats
    gpu.return
  }
}
