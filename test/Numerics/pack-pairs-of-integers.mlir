// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-pack-pairs | tile-opt | FileCheck %s

gpu.module @kernels {
  // 0x6400 is 1024 as a half, and the least integer is -8.
  // CHECK-LABEL: gpu.func @codes
  // CHECK-NOT: arith.sitofp
  // CHECK: %[[BIAS:.*]] = arith.constant 1678271496 : i32
  // CHECK: %[[WORD:.*]] = arith.addi %{{.*}}, %[[BIAS]]
  // CHECK: tile_nvidia.as_pair %[[WORD]] : vector<2xf16>
  // CHECK: arith.constant 1.032000e+03 : f16
  gpu.func @codes() kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c8 = arith.constant 8 : i32
    %c15 = arith.constant 15 : i32
    %x = memref.alloca() {alignment = 16} : memref<8xi32>
    %y = memref.alloca() {alignment = 16} : memref<8xf16>
    scf.for %i = %c0 to %c8 step %c1 : i32 {
      %word = tile_machine.read %x[%i : i32] : memref<8xi32> -> i32
      %code = arith.andi %word, %c15 : i32
      %centred = arith.subi %code, %c8 : i32
      %wide = arith.sitofp %centred : i32 to f32
      %half = arith.truncf %wide : f32 to f16
      tile_machine.write %half, %y[%i : i32] : f16, memref<8xf16>
    } {tile.unroll}
    gpu.return
  }
}
