// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-select-mma | FileCheck %s

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>

// CHECK-LABEL: @largest_k(
// CHECK: tile.gemm %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}} mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) :
func.func @largest_k() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x32xf16, #shared>
    %b = tile.alloc : memref<32x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    tile.gemm %a, %b, %c wg_wait(-1)
        : memref<16x32xf16, #shared>, memref<32x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// CHECK-LABEL: @smaller_k(
// CHECK: mma(#tile_nvidia.mma_sync<k = 16, a = i8, b = ui8>)
func.func @smaller_k() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x48xi8, #shared>
    %b = tile.alloc : memref<48x8xui8, #shared>
    %c = tile.alloc : memref<16x8xi32, #fragment>
    tile.gemm %a, %b, %c
        : memref<16x48xi8, #shared>, memref<48x8xui8, #shared>, memref<16x8xi32, #fragment>
  }
  return
}

// CHECK-LABEL: @tf32(
// CHECK: mma(#tile_nvidia.mma_sync<k = 8, a = tf32, b = tf32>)
func.func @tf32() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x8xf32, #shared>
    %b = tile.alloc : memref<8x8xf32, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    tile.gemm %a, %b, %c precision(tf32)
        : memref<16x8xf32, #shared>, memref<8x8xf32, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// CHECK-LABEL: @already_chosen(
// CHECK: mma(#tile_nvidia.mma_sync<k = 8, a = f16, b = f16>)
func.func @already_chosen() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 8, a = f16, b = f16>)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// CHECK-LABEL: @narrow_accumulator(
// CHECK: %[[WIDE:.*]] = tile.alloc : memref<16x8xf32, #fragment>
// CHECK: arith.extf
// CHECK: tile.gemm %{{.*}}, %[[WIDE]] mma(
// CHECK: arith.truncf
func.func @narrow_accumulator() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf16, #fragment>
    tile.gemm %a, %b, %c
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf16, #fragment>
  }
  return
}

// CHECK-LABEL: @cleared_accumulator_is_not_read(
// CHECK: %[[WIDE:.*]] = tile.alloc : memref<16x8xf32, #fragment>
// CHECK-NEXT: tile.gemm %{{.*}}, %[[WIDE]] clear_accum(%true) mma(
func.func @cleared_accumulator_is_not_read() {
  %true = arith.constant true
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #shared>
    tile.gemm %a, %b, %c clear_accum(%true)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #shared>
  }
  return
}

// CHECK-LABEL: @cleared_before_it_is_copied(
// CHECK: %[[C:.*]] = tile.alloc : memref<16x8xf32, #shared>
// CHECK: scf.if %arg0 {
// CHECK: tile.store %{{.*}}, %[[C]][
// CHECK: tile.load %[[C]][
// CHECK: tile.gemm %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}} mma(
func.func @cleared_before_it_is_copied(%clears: i1) {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #shared>
    tile.gemm %a, %b, %c clear_accum(%clears)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #shared>
  }
  return
}

// CHECK-LABEL: @odd_shape(
// CHECK-SAME: %[[CLEARS:.*]]: i1
// CHECK: scf.if %[[CLEARS]] {
// CHECK-NEXT: tile.parallel
// CHECK: scf.for
// CHECK: arith.mulf
// CHECK-NOT: tile.gemm
func.func @odd_shape(%clears: i1) {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<12x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<12x8xf32, #fragment>
    tile.gemm %a, %b, %c clear_accum(%clears)
        : memref<12x16xf16, #shared>, memref<16x8xf16, #shared>, memref<12x8xf32, #fragment>
  }
  return
}

// CHECK-LABEL: @part_of_a_warp(
// CHECK: arith.mulf
// CHECK-NOT: tile.gemm
func.func @part_of_a_warp() {
  tile.kernel (%block) in (1) threads(48) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    tile.gemm %a, %b, %c
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// CHECK-LABEL: @float8_before_sm_89(
// CHECK: arith.mulf
// CHECK-NOT: tile.gemm
func.func @float8_before_sm_89() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x32xf8E5M2, #shared>
    %b = tile.alloc : memref<32x8xf8E5M2, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    tile.gemm %a, %b, %c
        : memref<16x32xf8E5M2, #shared>, memref<32x8xf8E5M2, #shared>, memref<16x8xf32, #fragment>
  }
  return
}
