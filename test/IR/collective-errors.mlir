// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @copy_shapes() {
  // expected-note @below {{the source declared here}}
  %a = tile.empty : memref<4x8xf32>
  // expected-note @below {{the destination declared here}}
  %b = tile.empty : memref<8x4xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects its source and destination to have the same shape, but the source is 4x8 and the destination is 8x4}}
    tile.copy %a to %b : memref<4x8xf32> to memref<8x4xf32>
  }
  return
}

// -----

func.func @gemm_of_vector() {
  // expected-note @below {{A declared here}}
  %a = tile.empty : memref<8xf32>
  %b = tile.empty : memref<8x2xf32>
  %c = tile.empty : memref<4x2xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects matrices of static shape, but A is 8}}
    tile.gemm %a, %b, %c : memref<8xf32>, memref<8x2xf32>, memref<4x2xf32>
  }
  return
}

// -----

func.func @gemm_k() {
  // expected-note @below {{A declared here}}
  %a = tile.empty : memref<4x8xf32>
  // expected-note @below {{B declared here}}
  %b = tile.empty : memref<8x2xf32>
  %c = tile.empty : memref<4x2xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects A and B to agree on K, but A is 4x8 and B is 8x2}}
    tile.gemm %a, %b, %c transpose_b : memref<4x8xf32>, memref<8x2xf32>, memref<4x2xf32>
  }
  return
}

// -----

func.func @gemm_m() {
  // expected-note @below {{A declared here}}
  %a = tile.empty : memref<4x8xf32>
  %b = tile.empty : memref<8x2xf32>
  // expected-note @below {{C declared here}}
  %c = tile.empty : memref<5x2xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects A and C to agree on M, but A is 4x8 and C is 5x2}}
    tile.gemm %a, %b, %c : memref<4x8xf32>, memref<8x2xf32>, memref<5x2xf32>
  }
  return
}

// -----

func.func @gemm_n() {
  %a = tile.empty : memref<4x8xf32>
  // expected-note @below {{B declared here}}
  %b = tile.empty : memref<8x2xf32>
  // expected-note @below {{C declared here}}
  %c = tile.empty : memref<4x3xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects B and C to agree on N, but B is 8x2 and C is 4x3}}
    tile.gemm %a, %b, %c : memref<4x8xf32>, memref<8x2xf32>, memref<4x3xf32>
  }
  return
}

// -----

func.func @gemm_dtypes() {
  %a = tile.empty : memref<4x8xf16>
  %b = tile.empty : memref<8x2xbf16>
  %c = tile.empty : memref<4x2xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects A and B to have one dtype, but A is float16 and B is bfloat16}}
    tile.gemm %a, %b, %c : memref<4x8xf16>, memref<8x2xbf16>, memref<4x2xf32>
  }
  return
}

// -----

func.func @gemm_sums() {
  %a = tile.empty : memref<4x8xf16>
  %b = tile.empty : memref<8x2xf16>
  %c = tile.empty : memref<4x2xi32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{cannot accumulate float16 in int32}}
    tile.gemm %a, %b, %c : memref<4x8xf16>, memref<8x2xf16>, memref<4x2xi32>
  }
  return
}

// -----

func.func @reduce_dim() {
  // expected-note @below {{the source declared here}}
  %a = tile.empty : memref<4x8xf32>
  %b = tile.empty : memref<4xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects a source with a dimension 2, but the source is 4x8}}
    tile.reduce add %a to %b dim(2) : memref<4x8xf32> to memref<4xf32>
  }
  return
}

// -----

func.func @reduce_shapes() {
  // expected-note @below {{the source declared here}}
  %a = tile.empty : memref<4x8xf32>
  // expected-note @below {{the destination declared here}}
  %b = tile.empty : memref<4xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects its destination to have the source's shape without dimension 0, but the source is 4x8 and the destination is 4}}
    tile.reduce add %a to %b dim(0) : memref<4x8xf32> to memref<4xf32>
  }
  return
}

// -----

func.func @scan_shapes() {
  // expected-note @below {{the source declared here}}
  %a = tile.empty : memref<8xf32>
  // expected-note @below {{the destination declared here}}
  %b = tile.empty : memref<4xf32>
  tile.kernel (%bx) in (1) threads(64) {
    // expected-error @below {{expects its source and destination to have the same shape}}
    tile.scan add %a to %b dim(0) : memref<8xf32> to memref<4xf32>
  }
  return
}
