// RUN: tile-opt %s --tile-check-ops --split-input-file --verify-diagnostics

func.func @atomic(%Q: memref<4xui4>) {
  %one = arith.constant 1 : i4
  tile.kernel (%bx) in (1) threads(1) {
    // expected-error @below {{atomics on uint4 are not supported}}
    tile.atomic add %one, %Q[%bx] : memref<4xui4>
  }
  return
}

// -----

func.func @accumulator(%A: memref<4x4xf16>, %C: memref<4x4xf4E2M1FN>) {
  tile.kernel (%bx) in (1) threads(1) {
    // expected-error @below {{accumulating in float4_e2m1fn is not supported; use a wider tile}}
    tile.gemm %A, %A, %C : memref<4x4xf16>, memref<4x4xf16>, memref<4x4xf4E2M1FN>
  }
  return
}

// -----

func.func @view(%Q: memref<8xi4>) {
  %whole = tile.view %Q : memref<8xi4> to memref<4xi8>
  // expected-error @below {{expects the same number of bytes, but the source is 8 int4 and the view is 8 int8}}
  %twice = tile.view %Q : memref<8xi4> to memref<8xi8>
  return
}

// -----

// expected-error @below {{a scalar parameter of int4 is not supported}}
func.func @scalar(%x: i4) attributes {tile.program} {
  return
}

// -----

func.func @arithmetic(%x: f32) attributes {tile.program} {
  // expected-error @below {{cannot give f4E2M1FN; compute in f32, and round with 'tile.saturate'}}
  %y = arith.truncf %x : f32 to f4E2M1FN
  return
}
