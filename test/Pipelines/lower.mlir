// RUN: tile-opt %s --tile-lower | tile-translate --tile-to-c | FileCheck %s --check-prefix=C
// RUN: tile-opt %s --tile-lower="target=cuda" | tile-translate --tile-to-cuda | FileCheck %s --check-prefix=CUDA
// RUN: tile-opt %s --tile-lower="target=nvvm arch=sm_90" | tile-translate --tile-to-ptx | FileCheck %s --check-prefix=PTX
// RUN: tile-opt %s --tile-lower="target=llvm" | tile-translate --tile-to-llvmir \
// RUN:   | llc -mtriple=aarch64-linux-gnu | FileCheck %s --check-prefix=ARM

// What a mapping prints is all that its back end needs.
// RUN: tile-opt %s --tile-map | tile-opt --tile-convert-to-emitc | tile-translate --tile-to-c -o /dev/null
// RUN: tile-opt %s --tile-map="target=nvvm arch=sm_90" | tile-opt --tile-convert-to-llvm --tile-convert-to-nvvm \
// RUN:   | tile-translate --tile-to-ptx | FileCheck %s --check-prefix=PTX

// C: int32_t add_kernel(const half* A, const half* B, half* C) {
// C-NEXT: for (int32_t [[I:.*]] = 0; [[I]] < 64; [[I]] += 8) {
// C: add_half8(a, b)

// CUDA: extern "C" __global__ void __launch_bounds__(64{{.*}}) add_kernel(
// CUDA: threadIdx.x

// PTX: .target sm_90
// PTX: .entry add_kernel(
// PTX: add.rn.f16

// ARM: add_kernel:
// ARM: fadd v{{[0-9]+}}.4s
func.func @add(%A: memref<64xf16>, %B: memref<64xf16>) -> memref<64xf16> {
  %C = tile.empty : memref<64xf16>
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (64) {
      %a = tile.load %A[%i] : memref<64xf16>
      %b = tile.load %B[%i] : memref<64xf16>
      %sum = arith.addf %a, %b : f16
      tile.store %sum, %C[%i] : memref<64xf16>
    }
  }
  return %C : memref<64xf16>
}
