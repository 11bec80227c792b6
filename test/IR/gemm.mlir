// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
// CHECK-LABEL: @round_trip(
// CHECK: tile.gemm {{.*}} clear_accum(%arg0) wg_wait(-1) mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) split(1, 1, 2) :
func.func @round_trip(%clears: i1) {
  tile.kernel (%block) in (1) threads(64) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    tile.gemm %a, %b, %c clear_accum(%clears) wg_wait(-1)
        mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) split(1, 1, 2)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @not_an_instruction() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    // expected-error @below {{expects a tensor-core instruction, but got "fast"}}
    tile.gemm %a, %b, %c mma("fast")
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @other_type() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xbf16, #shared>
    %b = tile.alloc : memref<16x8xbf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    // expected-error @below {{cannot use these tensor cores: the instruction does not take bfloat16}}
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>)
        : memref<16x16xbf16, #shared>, memref<16x8xbf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @other_k() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x8xf16, #shared>
    %b = tile.alloc : memref<8x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    // expected-error @below {{K is 8, not a multiple of 16}}
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>)
        : memref<16x8xf16, #shared>, memref<8x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @other_shape() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<8x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<8x8xf32, #fragment>
    // expected-error @below {{C is 8x8, not a multiple of 16x8}}
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>)
        : memref<8x16xf16, #shared>, memref<16x8xf16, #shared>, memref<8x8xf32, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @wide_accumulator() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf64, #fragment>
    // expected-error @below {{they do not accumulate float16 in float64}}
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf64, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @split_alone() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    // expected-error @below {{expects an instruction to go with its split}}
    tile.gemm %a, %b, %c split(1, 1, 1)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @split_too_fine() {
  tile.kernel (%block) in (1) threads(64) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc : memref<16x8xf32, #fragment>
    // expected-error @below {{fits C and the block, but got 2, 1, 1}}
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) split(2, 1, 1)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}

// -----

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
func.func @other_layout() {
  tile.kernel (%block) in (1) threads(32) {
    %a = tile.alloc : memref<16x16xf16, #shared>
    %b = tile.alloc : memref<16x8xf16, #shared>
    %c = tile.alloc layout(#tile.layout<32 x d0>) : memref<16x8xf32, #fragment>
    // expected-error @below {{expects C to have the layout #tile.layout<4 x d1 * 2, 8 x d0>, but it has #tile.layout<32 x d0>}}
    tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) split(1, 1, 1)
        : memref<16x16xf16, #shared>, memref<16x8xf16, #shared>, memref<16x8xf32, #fragment>
  }
  return
}
