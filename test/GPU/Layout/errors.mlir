// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-gpu-assign-layouts

!s = memref<16x16xf16, #tile.scope<shared>>
!c = memref<16x16xf32, #tile.scope<fragment>>

func.func @no_instruction() {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !s
    %c = tile.alloc : !c
    // expected-error @below {{needs --tile-gpu-select-mma first}}
    tile.gemm %s, %s, %c : !s, !s, !c
  }
  return
}

// -----

!s = memref<16x16xf16, #tile.scope<shared>>
!c = memref<16x16xf32, #tile.scope<fragment>>

func.func @part_of_a_warp() {
  tile.kernel (%b) in (1) threads(48) {
    %s = tile.alloc : !s
    %c = tile.alloc : !c
    // expected-error @below {{cannot be divided among 48 threads}}
    tile.gemm %s, %s, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) : !s, !s, !c
  }
  return
}
