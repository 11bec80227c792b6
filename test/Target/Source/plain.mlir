// What makes source read as a programmer would write it, and where each stops.

// RUN: tile-opt %s --tile-set-target=target=cuda --tile-convert-to-emitc | tile-translate --tile-to-cuda -o %t.cu
// RUN: FileCheck %s < %t.cu
// RUN: %if nvcc %{ nvcc -arch=sm_80 -Werror all-warnings -ptx %t.cu -o %t.ptx %}

// CHECK: #include <cuda_fp16.h>
// CHECK-NOT: #include

gpu.module @kernels {
  // CHECK-LABEL: void counters(
  gpu.func @counters(%X: memref<?xi32>, %n: i32) kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c8 = arith.constant 8 : i32
    %many = arith.constant 0x10000000 : i32
    // CHECK-NEXT: for (int32_t i = 0; i < 64; i += 8) {
    // CHECK-NEXT: X[i] = n * 8;
    %0 = arith.muli %n, %c8 overflow<nsw> : i32
    scf.for %step = %c0 to %c8 step %c1 : i32 {
      %i = arith.muli %step, %c8 overflow<nsw> : i32
      tile_machine.write %0, %X[%i : i32] : i32, memref<?xi32>
    }
    // Its last `i += 8` would overflow.
    // CHECK: for (int32_t step = 0; step < 0x10000000; ++step) {
    // CHECK-NEXT: int32_t i = step * 8;
    scf.for %step = %c0 to %many step %c1 : i32 {
      %i = arith.muli %step, %c8 overflow<nsw> : i32
      tile_machine.write %n, %X[%i : i32] : i32, memref<?xi32>
    }
    gpu.return
  }

  // CHECK-LABEL: void variables(
  gpu.func @variables(%X: memref<?xf16>, %i: i32, %inside: i1) kernel {
    %c0 = arith.constant 0 : i32
    // CHECK-NEXT: half2 pair = *(half2*)&X[i];
    %pair = memref.alloca() : memref<2xf16>
    %0 = tile_machine.read %X[%i : i32] aligned : memref<?xf16> -> vector<2xf16>
    tile_machine.write %0, %pair[%c0 : i32] aligned : vector<2xf16>, memref<2xf16>
    // CHECK-NEXT: X[0] = inside ? X[i] : half(0.0f);
    %1 = scf.if %inside -> f16 {
      %2 = tile_machine.read %X[%i : i32] : memref<?xf16> -> f16
      scf.yield %2 : f16
    } else {
      %2 = arith.constant 0.0 : f16
      scf.yield %2 : f16
    }
    tile_machine.write %1, %X[%c0 : i32] : f16, memref<?xf16>
    // CHECK-NEXT: *(half2*)&X[i] = pair;
    %3 = tile_machine.read %pair[%c0 : i32] aligned : memref<2xf16> -> vector<2xf16>
    tile_machine.write %3, %X[%i : i32] aligned : vector<2xf16>, memref<?xf16>
    gpu.return
  }

  // CHECK-LABEL: void effects(
  gpu.func @effects(%X: memref<?xf32>, %x: f32, %i: i32, %flag: i1) kernel {
    %all = arith.constant -1 : i32
    // CHECK-NEXT: X[i] = fmaxf(x, __shfl_xor_sync(0xffffffffu, x, i));
    %0 = tile.shuffle xor %x, %i width(32) mask(%all) : f32
    %1 = arith.maxnumf %x, %0 : f32
    tile_machine.write %1, %X[%i : i32] : f32, memref<?xf32>
    // Every lane must shuffle, whichever value it chooses.
    // CHECK-NEXT: float [[MOVED:.*]] = __shfl_up_sync(
    // CHECK-NEXT: X[i] = flag ? [[MOVED]] : x;
    %2 = tile.shuffle up %x, %i width(32) mask(%all) : f32
    %3 = arith.select %flag, %2, %x : f32
    tile_machine.write %3, %X[%i : i32] : f32, memref<?xf32>
    // C orders neither a call and a read in one expression, nor two calls.
    // CHECK-NEXT: float [[MOVED:.*]] = __shfl_down_sync(
    // CHECK-NEXT: X[i] += [[MOVED]];
    %4 = tile.shuffle down %x, %i width(32) mask(%all) : f32
    %5 = tile_machine.read %X[%i : i32] : memref<?xf32> -> f32
    %6 = arith.addf %5, %4 : f32
    tile_machine.write %6, %X[%i : i32] : f32, memref<?xf32>
    // CHECK-NEXT: float [[FIRST:.*]] = __shfl_up_sync(
    // CHECK-NEXT: X[i] = [[FIRST]] + __shfl_down_sync(
    %7 = tile.shuffle up %x, %i width(32) mask(%all) : f32
    %8 = tile.shuffle down %x, %i width(32) mask(%all) : f32
    %9 = arith.addf %7, %8 : f32
    tile_machine.write %9, %X[%i : i32] : f32, memref<?xf32>
    gpu.return
  }
}
