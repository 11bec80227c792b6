// REQUIRES: nvcc, ptxas
// RUN: tile-opt %s --tile-set-target=target=nvvm --tile-convert-to-nvvm --mlir-print-debuginfo \
// RUN:   | tile-translate --tile-to-ptx -o %t.ptx
// RUN: FileCheck %s --input-file %t.ptx --implicit-check-not=__nv_ --implicit-check-not=reflect
// RUN: ptxas -arch=sm_80 --warning-as-error %t.ptx -o %t.cubin

gpu.module @kernels {
  func.func private @atanf(f32) -> f32

  // CHECK-LABEL: .entry maths_kernel(
  gpu.func @maths_kernel(%X: memref<?xf32>, %i: i32, %x: f32) kernel {
    // Subnormals are kept.
    // CHECK: rsqrt.approx.f32
    %a = math.rsqrt %x : f32 loc("caf\C3\A9 \22\0A.py\5C":1:1)
    %b = math.erf %a : f32
    %c = func.call @atanf(%b) : (f32) -> f32
    // CHECK: tanh.approx.f32
    %d = math.tanh %c fastmath<afn> : f32
    tile_machine.write %d, %X[%i : i32] : f32, memref<?xf32>
    gpu.return
  }
}
