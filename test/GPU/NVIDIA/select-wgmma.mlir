// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-select-mma | FileCheck %s
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-select-mma --remarks-filter=tile -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHY
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=wgmma" --tile-gpu-select-mma \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=tile_nvidia.wgmma
// OFF: tile_nvidia.mma_sync

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
!square = memref<128x128xf16, #shared>
!sums = memref<128x128xf32, #fragment>

// CHECK-LABEL: @by_rows_whatever_the_policy(
// CHECK: mma(#tile_nvidia.wgmma<n = 128, a = f16, b = f16>)
func.func @by_rows_whatever_the_policy() {
  tile.kernel (%block) in (1) threads(256) {
    %a = tile.alloc : !square
    %c = tile.alloc : !sums
    tile.gemm %a, %a, %c policy(full_col) : !square, !square, !sums
  }
  return
}

// CHECK-LABEL: @zero_fill(
// CHECK-NOT: tile.parallel
// CHECK: tile.gemm {{.*}} clear_accum(%true)
// CHECK-NOT: clear_accum
// CHECK: return
func.func @zero_fill() {
  %zero = arith.constant 0.0 : f32
  tile.kernel (%block) in (1) threads(256) {
    %a = tile.alloc : !square
    %c = tile.alloc : !sums
    tile.parallel (%i, %j) in (128, 128) {
      tile.store %zero, %c[%i, %j] : !sums
    }
    tile.gemm %a, %a, %c : !square, !square, !sums
    tile.gemm %a, %a, %c : !square, !square, !sums
  }
  return
}

// The first loop adds up its trips. The second zeroes C after each.
// CHECK-LABEL: @zero_fills_around_loops(
// CHECK: scf.for
// CHECK-NOT: clear_accum
// CHECK: scf.for
// CHECK: tile.gemm {{.*}} clear_accum(%true)
func.func @zero_fills_around_loops(%first: i32, %end: i32, %step: i32) {
  %zero = arith.constant 0.0 : f32
  tile.kernel (%block) in (1) threads(256) {
    %a = tile.alloc : !square
    %c = tile.alloc : !sums
    tile.parallel (%i, %j) in (128, 128) {
      tile.store %zero, %c[%i, %j] : !sums
    }
    scf.for %k = %first to %end step %step : i32 {
      tile.gemm %a, %a, %c : !square, !square, !sums
    }
    tile.parallel (%i, %j) in (128, 128) {
      tile.store %zero, %c[%i, %j] : !sums
    }
    scf.for %k = %first to %end step %step : i32 {
      tile.gemm %a, %a, %c : !square, !square, !sums
      tile.parallel (%i, %j) in (128, 128) {
        tile.store %zero, %c[%i, %j] : !sums
      }
    }
  }
  return
}

!bytes = memref<64x160xf8E4M3FN, #shared>
!c = memref<64x64xf32, #fragment>

// CHECK-LABEL: @promoted(
// CHECK: %[[FIRST:.*]] = tile.alloc : memref<64x64xf32, #fragment>
// CHECK: tile.gemm %{{.*}}, %{{.*}}, %[[SCRATCH:[0-9]+]] transpose_b clear_accum(%true{{.*}} : !tile.slice<64x128xf8E4M3FN>
// CHECK: tile.load %[[SCRATCH]]
// CHECK: arith.addf
// CHECK: tile.store %{{.*}}, %[[FIRST]]
// CHECK: tile.gemm {{.*}} clear_accum(%true{{.*}} : !tile.slice<64x32xf8E4M3FN>
// CHECK: arith.addf
func.func @promoted() {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !bytes
    %c = tile.alloc : !c
    tile.gemm %a, %a, %c transpose_b : !bytes, !bytes, !c
  }
  return
}

// CHECK-LABEL: @fast_maths(
// CHECK: tile.gemm
// CHECK-NEXT: }
func.func @fast_maths() attributes {tile.fast_math} {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !bytes
    %c = tile.alloc : !c
    tile.gemm %a, %a, %c transpose_b : !bytes, !bytes, !c
  }
  return
}

!part = !tile.slice<64x64xf16>
!layers = memref<64x2x64xf16, #shared>
!own = memref<64x64xf16, #tile.swizzle<width = 8, rows = 1, phases = 2>>

// CHECK-LABEL: @unreadable(
// CHECK-COUNT-4: mma(#tile_nvidia.mma_sync
// WHY: does not use WGMMA: a slice is not known to start at a multiple of 8 rows
// WHY: does not use WGMMA: A is not the last two dimensions of
// WHY: does not use WGMMA: {{.*}} has a view
// WHY: does not use WGMMA: {{.*}} has a swizzle of its own
func.func @unreadable() {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i32
  tile.kernel (%block) in (1) threads(128) {
    %c = tile.alloc : !c
    %square = tile.alloc : !square
    %shifted = tile.slice %square[%c4, %c0] dims [0, 1] : !square to !part
    tile.gemm %shifted, %shifted, %c : !part, !part, !c
    %layers = tile.alloc : !layers
    %strided = tile.slice %layers[%c0, %c0, %c0] dims [0, 2] : !layers to !part
    tile.gemm %strided, %strided, %c : !part, !part, !c
    %flat = tile.alloc : memref<4096xf16, #shared>
    %view = tile.view %flat : memref<4096xf16, #shared> to memref<64x64xf16, #shared>
    tile.gemm %view, %view, %c : memref<64x64xf16, #shared>, memref<64x64xf16, #shared>, !c
    %own = tile.alloc : !own
    tile.gemm %own, %own, %c : !own, !own, !c
  }
  return
}

!wide = memref<384x32xf8E4M3FN, #shared>

// WHY: does not use WGMMA: a thread's registers have no room for its partial sums
func.func @no_room_to_promote() {
  tile.kernel (%block) in (1) threads(768) {
    %a = tile.alloc : !wide
    %b = tile.alloc : memref<64x32xf8E4M3FN, #shared>
    %c = tile.alloc : memref<384x64xf32, #fragment>
    tile.gemm %a, %b, %c transpose_b : !wide, memref<64x32xf8E4M3FN, #shared>, memref<384x64xf32, #fragment>
  }
  return
}

// Either accumulator fits a thread's registers, but the loop carries both.
// CHECK-LABEL: @two_accumulators(
// CHECK-COUNT-2: mma(#tile_nvidia.mma_sync
// CHECK: mma(#tile_nvidia.wgmma
// WHY: does not use WGMMA: its fragments, and the other accumulators that are alive, would not fit
func.func @two_accumulators(%first: i32, %end: i32, %step: i32) {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc : !square
    %c = tile.alloc : !sums
    %d = tile.alloc : !sums
    %later = tile.alloc : !sums
    %true = arith.constant true
    scf.for %k = %first to %end step %step : i32 {
      tile.gemm %a, %a, %c : !square, !square, !sums
      tile.gemm %a, %a, %d : !square, !square, !sums
    }
    tile.gemm %a, %a, %later clear_accum(%true) : !square, !square, !sums
  }
  return
}

// Three warpgroups cannot split 128x80, so each holds both accumulators whole.
// CHECK-LABEL: @two_replicated_accumulators(
// CHECK-COUNT-2: mma(#tile_nvidia.mma_sync
// WHY: does not use WGMMA: its fragments, and the other accumulators that are alive, would not fit
!left = memref<128x16xf16, #shared>
!right = memref<16x80xf16, #shared>
!odd = memref<128x80xf32, #fragment>
func.func @two_replicated_accumulators(%first: i32, %end: i32, %step: i32) {
  tile.kernel (%block) in (1) threads(384) {
    %a = tile.alloc : !left
    %b = tile.alloc : !right
    %c = tile.alloc : !odd
    %d = tile.alloc : !odd
    scf.for %k = %first to %end step %step : i32 {
      tile.gemm %a, %b, %c : !left, !right, !odd
      tile.gemm %a, %b, %d : !left, !right, !odd
    }
  }
  return
}

// With N last, a warpgroup's 24 columns of B cross panels of 16. Alone, a GEMM
// with K last takes all 24 at once.
// CHECK-LABEL: @one_width_for_an_accumulator(
// CHECK-COUNT-2: mma(#tile_nvidia.wgmma<n = 8,
// CHECK: mma(#tile_nvidia.wgmma<n = 24,
!rows = memref<64x16xf16, #shared>
!k_last = memref<48x16xf16, #shared>
!n_last = memref<16x48xf16, #shared>
!halves = memref<64x48xf32, #fragment>
func.func @one_width_for_an_accumulator() {
  tile.kernel (%block) in (1) threads(256) {
    %a = tile.alloc : !rows
    %k_last = tile.alloc : !k_last
    %n_last = tile.alloc : !n_last
    %c = tile.alloc : !halves
    %d = tile.alloc : !halves
    tile.gemm %a, %k_last, %c transpose_b : !rows, !k_last, !halves
    tile.gemm %a, %n_last, %c : !rows, !n_last, !halves
    tile.gemm %a, %k_last, %d transpose_b : !rows, !k_last, !halves
  }
  return
}
