// RUN: tile-opt %s --split-input-file --tile-map=target=cuda | FileCheck %s
// RUN: tile-opt %s --split-input-file --tile-map="target=cuda assume-aligned" | FileCheck %s --check-prefix=ASSUMED

// ASSUMED-NOT: unaligned
// ASSUMED: "copy: X is misaligned: it must start at a multiple of 16 bytes"
// ASSUMED-NOT: unaligned

// CHECK-LABEL: gpu.func @copy_kernel(
// CHECK-SAME: tile.align = 16
// CHECK: tile_machine.read {{.*}} aligned : memref<512xf32> -> vector<4xf32>
// CHECK-LABEL: gpu.func @copy_unaligned_kernel(
// CHECK-NOT: {{tile.align| aligned }}
// CHECK-LABEL: func.func @__tvm_ffi_copy(
// CHECK: "copy: X is misaligned: it must start at a multiple of 4 bytes"
// CHECK: scf.if
// CHECK-NEXT: call @copy_run(
// CHECK: else
// CHECK-NEXT: call @copy_unaligned(
// CHECK-NOT: __tvm_ffi
func.func @copy(%X: memref<512xf32> {tile.name = "X"}, %Y: memref<512xf32>) {
  tile.kernel (%b) in (1) threads(128) {
    tile.parallel (%i) in (512) {
      %x = tile.load %X[%i] : memref<512xf32>
      tile.store %x, %Y[%i] : memref<512xf32>
    }
  }
  return
}

// -----

// CHECK-LABEL: gpu.func @narrow_kernel(
// CHECK-NOT: unaligned
func.func @narrow(%X: memref<128xi32>) {
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    tile.store %t, %X[%t] : memref<128xi32>
  }
  return
}
