// RUN: tile-opt %s --split-input-file --verify-diagnostics | FileCheck %s

!halves = memref<8xf16, #tile.scope<local>>
!sums = memref<4xf32, #tile.scope<local>>
!tile = memref<64xf16, #tile.scope<shared>>

// CHECK-LABEL: @round_trip
// CHECK-NEXT: tile_nvidia.async_copy %{{.*}} bytes(16) if(%
// CHECK-NEXT: tile_nvidia.async_commit
// CHECK-NEXT: tile_nvidia.async_wait 1
// CHECK-NEXT: tile_nvidia.load_matrix %{{.*}} count(4) transpose
// CHECK-NEXT: tile_nvidia.mma %{{.*}} pitch(2) interleaved, %{{.*}} pitch(2) k(16) types(f16, f16)
// CHECK-NEXT: tile_machine.barrier_vote %{{.*}} id(1) threads(64)
// CHECK-NEXT: tile_nvidia.encode_float8 %{{.*}} as f8E5M2 : vector<2xf32>
// CHECK-NEXT: tile_nvidia.decode_float8 %{{.*}} as f8E4M3FN : vector<2xi8>
func.func @round_trip(%A: memref<64xf16>, %s: !tile, %a: !halves, %c: !sums, %i: i32, %p: i1,
                      %pair: vector<2xf32>) {
  tile_nvidia.async_copy %A[%i : i32] to %s[%i] bytes(16) if(%p) : memref<64xf16>, !tile
  tile_nvidia.async_commit
  tile_nvidia.async_wait 1
  tile_nvidia.load_matrix %s[%i] to %a[%i] count(4) transpose : !tile, !halves
  tile_nvidia.mma %a[%i] pitch(2) interleaved, %a[%i], %c[%i] pitch(2) k(16) types(f16, f16)
      : !halves, !halves, !sums
  %any = tile_machine.barrier_vote %p id(1) threads(64)
  %codes = tile_nvidia.encode_float8 %pair as f8E5M2 : vector<2xf32>
  %halves = tile_nvidia.decode_float8 %codes as f8E4M3FN : vector<2xi8>
  return
}

// -----

!r = memref<8xf32, #tile.scope<local>>
func.func @mixed_operands(%r: !r, %i: i32) {
  // expected-error @below {{cannot multiply 'i8' by 'f8E5M2'}}
  tile_nvidia.mma %r[%i] pitch(2), %r[%i], %r[%i] pitch(2) k(32) types(i8, f8E5M2) : !r, !r, !r
  return
}

// -----

!r = memref<8xf32, #tile.scope<local>>
func.func @k(%r: !r, %i: i32) {
  // expected-error @below {{has no K of 16 for 'tf32'}}
  tile_nvidia.mma %r[%i] pitch(2), %r[%i], %r[%i] pitch(2) k(16) types(tf32, tf32) : !r, !r, !r
  return
}

// -----

!r = memref<8xf32, #tile.scope<local>>
func.func @accumulator(%r: !r, %i: i32) {
  // expected-error @below {{cannot accumulate 'i8' in 'f32'}}
  tile_nvidia.mma %r[%i] pitch(2), %r[%i], %r[%i] pitch(2) k(32) types(i8, ui8) : !r, !r, !r
  return
}

// -----

!a = memref<8xf16, #tile.scope<local>>
!c = memref<4xf32, #tile.scope<local>>
func.func @pitch(%a: !a, %c: !c, %i: i32) {
  // expected-error @below {{expects A's pitch to be whole 32-bit words}}
  tile_nvidia.mma %a[%i] pitch(3), %a[%i], %c[%i] pitch(2) k(8) types(f16, f16) : !a, !a, !c
  return
}

// -----

!a = memref<8xf16, #tile.scope<local>>
!c = memref<4xf32, #tile.scope<local>>
func.func @overlapping_rows(%a: !a, %c: !c, %i: i32) {
  // expected-error @below {{expects A's rows not to overlap}}
  tile_nvidia.mma %a[%i] pitch(2), %a[%i], %c[%i] pitch(2) k(16) types(f16, f16) : !a, !a, !c
  return
}

// -----

func.func @count(%A: memref<64xf16>, %i: i32) {
  // expected-error @below {{expects a count of 1, 2 or 4, but got 3}}
  tile_nvidia.load_matrix %A[%i] to %A[%i] count(3) : memref<64xf16>, memref<64xf16>
  return
}

// -----

func.func @bytes(%A: memref<64xf16>, %i: i32) {
  // expected-error @below {{expects 4, 8 or 16 bytes, but got 2}}
  tile_nvidia.async_copy %A[%i : i32] to %A[%i] bytes(2) : memref<64xf16>, memref<64xf16>
  return
}

// -----

func.func @scope(%A: memref<64xf16>, %i: i32) {
  // expected-error @below {{expects the destination to be shared, but it is global}}
  tile_nvidia.async_copy %A[%i : i32] to %A[%i] bytes(4) : memref<64xf16>, memref<64xf16>
  return
}

// -----

func.func @vote(%p: i1) {
  // expected-error @below {{expects whole warps of 32 threads, but got 48}}
  %any = tile_machine.barrier_vote %p threads(48)
  return
}
