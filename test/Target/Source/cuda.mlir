// RUN: tile-opt %s --tile-set-target=target=cuda --tile-convert-to-emitc -o %t.mlir
// RUN: tile-translate %t.mlir --tile-to-cuda -o %t.cu
// RUN: FileCheck %s --implicit-check-not=bf16 < %t.cu
// RUN: %if nvcc %{ nvcc -arch=sm_80 -Werror all-warnings -ptx %t.cu -o - \
// RUN:   | FileCheck %s --check-prefix=PTX --implicit-check-not=.local --implicit-check-not=fma %}
// RUN: tile-translate %t.mlir --tile-to-cuda --part=host -o %t.c
// RUN: FileCheck %s --check-prefix=HOST < %t.c
// RUN: clang %strict -fsyntax-only %t.c

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // CHECK: #include <cuda_fp16.h>
    // CHECK: extern "C" __global__ void __launch_bounds__(64, 1) square_kernel(const half* A, half* C) {
    // CHECK-NEXT: int32_t threadIdx_ = (int32_t)threadIdx.x * 8;
    // CHECK-NEXT: __align__(16) half part[8];
    // CHECK-NEXT: *(uint32x4*)part = *(const uint32x4*)&A[threadIdx_];
    // CHECK-NEXT: #pragma unroll
    // CHECK: part[i] = __hadd_rn(__hmul_rn(x, x), half(1.5f));
    // PTX-LABEL: square_kernel(
    // PTX: ld.global{{(.nc)?}}.v4.u32
    // PTX: st.global.v4.u32
    gpu.func @square_kernel(%A: memref<512xf16>, %C: memref<512xf16>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %0 = arith.constant 0 : i32
      %1 = arith.constant 1 : i32
      %8 = arith.constant 8 : i32
      %bias = arith.constant 1.5 : f16
      %2 = gpu.thread_id x
      %3 = arith.index_cast %2 : index to i32
      %threadIdx = arith.muli %3, %8 overflow<nsw> : i32
      %part = memref.alloca() {alignment = 16} : memref<8xf16>
      %4 = tile_machine.read %A[%threadIdx : i32] aligned : memref<512xf16> -> vector<8xf16>
      tile_machine.write %4, %part[%0 : i32] aligned : vector<8xf16>, memref<8xf16>
      scf.for %i = %0 to %8 step %1 : i32 {
        %x = tile_machine.read %part[%i : i32] : memref<8xf16> -> f16
        %5 = arith.mulf %x, %x : f16
        %6 = arith.addf %5, %bias : f16
        tile_machine.write %6, %part[%i : i32] : f16, memref<8xf16>
      } {tile.unroll}
      %7 = tile_machine.read %part[%0 : i32] aligned : memref<8xf16> -> vector<8xf16>
      tile_machine.write %7, %C[%threadIdx : i32] aligned : vector<8xf16>, memref<512xf16>
      gpu.return
    }

    // CHECK-LABEL: void maths_kernel(
    // CHECK-NEXT: A[0] = __fmul_rn(x * x, x) + __expf(x);
    // CHECK-NEXT: __syncthreads();
    // CHECK-NEXT: *(float2*)&A[2] = float2{0.0f, 0.0f};
    // PTX-LABEL: maths_kernel(
    // PTX: st.global.v2.{{[fu]32}}
    gpu.func @maths_kernel(%A: memref<4xf32>, %x: f32) kernel {
      %0 = arith.constant 0 : i32
      %2 = arith.constant 2 : i32
      %zeros = arith.constant dense<0.0> : vector<2xf32>
      %3 = arith.mulf %x, %x : f32
      %4 = arith.mulf %3, %x : f32
      %5 = math.exp %x fastmath<afn> : f32
      %6 = arith.addf %4, %5 : f32
      tile_machine.write %6, %A[%0 : i32] : f32, memref<4xf32>
      gpu.barrier
      tile_machine.write %zeros, %A[%2 : i32] aligned : vector<2xf32>, memref<4xf32>
      gpu.return
    }
  }

  // HOST: return TileCudaLaunch(context, "maths_kernel", 1, 1, 1, 32, 1, 1, 0,
  // HOST-NEXT: (void *[]){&(float*){A}, &(float){x}});
  func.func @maths_run(%A: memref<4xf32>, %x: f32, %context: !tile.handle) -> i32
      attributes {tile.host} {
    %1 = arith.constant 1 : i64
    %2 = tile_machine.launch_gpu @kernels::@maths_kernel(%A, %x) on %context
        grid(%1, %1, %1) threads [32, 1, 1] shared(0) : memref<4xf32>, f32
    return %2 : i32
  }
}
