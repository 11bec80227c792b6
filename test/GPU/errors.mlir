// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-gpu-allocate-shared --tile-gpu-distribute

func.func @too_large(%x: f32, %i: i32) {
  // expected-error @below {{needs 262144 bytes of shared memory, but a block on sm_80 can have 166912}}
  tile.kernel (%b) in (1) threads(32) {
    // expected-note @below {{(256x256 float32) takes 262144 bytes}}
    %s = tile.alloc : memref<256x256xf32, #tile.scope<shared>>
    tile.store %x, %s[%i, %i] : memref<256x256xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @no_layout(%x: f32, %i: i32) {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{needs --tile-gpu-assign-layouts first}}
    %f = tile.alloc : memref<4xf32, #tile.scope<fragment>>
    tile.store %x, %f[%i] : memref<4xf32, #tile.scope<fragment>>
  }
  return
}

// -----

// expected-error @below {{a digit's stride must be a multiple of the span of those below it}}
#overlapping = #tile.layout<4 x d0, 2 x same, 2 x d0 * 2>

// -----

// expected-error @below {{a layout has from 1 to 1024 threads}}
#huge = #tile.layout<64 x d0, 32 x d1>

// -----

// expected-error @below {{expected a dimension such as d0, or 'same'}}
#misspelt = #tile.layout<64 x rows>

// -----

// expected-error @below {{a swizzle takes powers of two below 2^16, not 3}}
#odd = #tile.swizzle<width = 8, rows = 3, phases = 2>

// -----

func.func @bulk_copy(%X: memref<64xf32>) {
  // expected-error @below {{needs its bulk copies lowered first}}
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<64xf32, #tile.scope<shared>>
    tile_machine.bulk_copy %X to %s : memref<64xf32> to memref<64xf32, #tile.scope<shared>>
  }
  return
}
