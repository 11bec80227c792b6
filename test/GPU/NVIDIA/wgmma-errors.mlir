// RUN: tile-opt %s --split-input-file --verify-diagnostics \
// RUN:     --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-distribute

// expected-error @below {{cannot multiply 'f32' by 'f32'}}
#exact = #tile_nvidia.wgmma<n = 8, a = f32, b = f32>

// -----

// expected-error @below {{has no N of 40 for 'i8'}}
#odd = #tile_nvidia.wgmma<n = 40, a = i8, b = i8>

// -----

func.func @start(%tensor: memref<64xf16>) {
  // expected-error @below {{expects a shared tile}}
  %d = tile_nvidia.matrix_start %tensor leading(16) : memref<64xf16>
  return
}

// -----

func.func @descriptor(%i: i32) {
  // expected-error @below {{expects a swizzle of 16, 32, 64 or 128 bytes, but got 8}}
  %d = tile_nvidia.matrix_descriptor %i swizzle(8) stride(256)
  return
}

// -----

func.func @descriptor(%i: i32) {
  // expected-error @below {{expects an offset that is a multiple of 16 bytes, and less than 256 KiB, but got 8}}
  %d = tile_nvidia.matrix_descriptor %i swizzle(32) stride(8)
  return
}

// -----

!c = memref<4xf32, #tile.scope<local>>
func.func @wgmma(%d: i64, %c: !c, %i: i32, %p: i1) {
  // expected-error @below {{expects an offset and a pitch for A exactly if it is a tile}}
  tile_nvidia.wgmma #tile_nvidia.wgmma<n = 8, a = f16, b = f16> %c, %d, %c[%i] pitch(2) accumulate(%p) : !c, !c
  return
}

// -----

!c = memref<4xf32>
func.func @wgmma(%d: i64, %c: !c, %i: i32, %p: i1) {
  // expected-error @below {{expects each tile to be local}}
  tile_nvidia.wgmma #tile_nvidia.wgmma<n = 8, a = f16, b = f16> %d, %d, %c[%i] pitch(2) accumulate(%p) : i64, !c
  return
}

// -----

!c = memref<4xf32, #tile.scope<local>>
func.func @wgmma(%d: i64, %c: !c, %i: i32, %p: i1) {
  // expected-error @below {{cannot accumulate 'i8' in 'f32'}}
  tile_nvidia.wgmma #tile_nvidia.wgmma<n = 8, a = i8, b = i8> %d, %d, %c[%i] pitch(2) accumulate(%p) : i64, !c
  return
}

// -----

!a = memref<8xf16, #tile.scope<local>>
!c = memref<4xf32, #tile.scope<local>>
func.func @wgmma(%a: !a, %d: i64, %c: !c, %i: i32, %p: i1) {
  // expected-error @below {{expects A's pitch to be whole 32-bit words}}
  tile_nvidia.wgmma #tile_nvidia.wgmma<n = 8, a = f16, b = f16> %a[%i] pitch(3), %d, %c[%i] pitch(2) accumulate(%p) : !a, !c
  return
}

// -----

!c = memref<4xf32, #tile.scope<local>>
func.func @wgmma(%d: i64, %c: !c, %i: i32, %p: i1) {
  // expected-error @below {{can transpose only 16-bit operands in shared memory}}
  tile_nvidia.wgmma #tile_nvidia.wgmma<n = 8, a = tf32, b = tf32> %d, %d, %c[%i] pitch(2) accumulate(%p) transpose_b : i64, !c
  return
}

// -----

!a = memref<3xf16, #tile.scope<local>>
func.func @pin(%a: !a) {
  // expected-error @below {{expects a local tile of whole 32-bit words}}
  tile_nvidia.pin_registers %a : !a
  return
}

// -----

func.func @wait(%A: memref<8xf32>) {
  tile.kernel (%block) in (1) threads(128) {
    // expected-error @below {{expects whole fragments and regions of shared tiles}}
    tile_machine.gemm_wait pending(0) %A : memref<8xf32>
  }
  return
}

// -----

!tile = memref<64x64xf16, #tile.scope<shared>>
!c = memref<64x64xf32, #tile.scope<fragment>>
func.func @no_panels() {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %c = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0, 4 x d0 * 16>) : !c
    // expected-error @below {{needs --tile-gpu-choose-swizzles first}}
    tile.gemm %a, %a, %c mma(#tile_nvidia.wgmma<n = 64, a = f16, b = f16>) split(1, 1, 1) : !tile, !tile, !c
  }
  return
}

// -----

!tile = memref<64x64xi8, #tile.scope<shared>>
!c = memref<64x64xi32, #tile.scope<fragment>>
func.func @wrong_major() {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !tile
    %c = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0, 4 x d0 * 16>) : !c
    // expected-error @below {{needs --tile-gpu-select-mma first}}
    tile.gemm %a, %a, %c transpose_a mma(#tile_nvidia.wgmma<n = 64, a = i8, b = i8>) split(1, 1, 1) : !tile, !tile, !c
  }
  return
}

// -----

!tile = memref<64x64xf16, #tile.scope<shared>>
!c = memref<64x64xf32, #tile.scope<fragment>>
func.func @unaligned_warps() {
  tile.kernel (%block) in (1) threads(160) {
    tile.partition warps(1 to 5) {
      %a = tile.alloc : !tile
      %c = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0, 4 x d0 * 16>) : !c
      // expected-error @below {{expects whole warpgroups for its instruction}}
      tile.gemm %a, %a, %c mma(#tile_nvidia.wgmma<n = 64, a = f16, b = f16>) split(1, 1, 1) : !tile, !tile, !c
    }
  }
  return
}
