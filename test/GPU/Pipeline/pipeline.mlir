// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-split-live-ranges --tile-gpu-pipeline \
// RUN:   --tile-gpu-allocate-shared --tile-insert-barriers | FileCheck %s

!piece = memref<128xf32, #tile.scope<shared>>
!tensor = memref<9x128xf32>

// CHECK-LABEL: @three_stages
// CHECK: %[[S:.*]] = tile.alloc {tile.offset = 0 : i64} : memref<3x128xf32, #shared>
// CHECK: scf.for
// CHECK:   } {tile.async}
// CHECK:   tile_nvidia.async_commit
// CHECK-NOT: tile.barrier
// CHECK: scf.for
// CHECK-NEXT: tile_nvidia.async_wait 1
// CHECK-NEXT: tile.barrier
// CHECK:   } {tile.async}
// CHECK:   tile_nvidia.async_commit
// CHECK-NOT: tile.barrier
// CHECK:   tile.load %[[S]]
func.func @three_stages(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !piece
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      tile.parallel (%i) in (128) {
        %x = tile.load %X[%k, %i] : !tensor
        tile.store %x, %s[%i] : !piece
      }
      tile.parallel (%i) in (128) {
        %y = tile.load %s[%i] : !piece
        tile.store %y, %Y[%k, %i] : !tensor
      }
    }
  }
  return
}

// CHECK-LABEL: @one_stage_becomes_two
// CHECK: memref<2x64x128xf32, #shared>
// CHECK: tile_nvidia.async_wait 0
func.func @one_stage_becomes_two(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<64x128xf32, #tile.scope<shared>>
    tile.pipelined %k = %zero to %n stages(1) : i32 {
      tile.parallel (%i, %j) in (64, 128) {
        %x = tile.load %X[%k, %j] : !tensor
        tile.store %x, %s[%i, %j] : memref<64x128xf32, #tile.scope<shared>>
      }
      tile.parallel (%j) in (128) {
        %y = tile.load %s[%k, %j] : memref<64x128xf32, #tile.scope<shared>>
        tile.store %y, %Y[%k, %j] : !tensor
      }
    }
  }
  return
}

// An SM of sm_80 holds three such blocks, and would hold one with two stages.
// CHECK-LABEL: @one_stage_keeps_an_sm_shared
// CHECK-NOT: async
// CHECK: return
func.func @one_stage_keeps_an_sm_shared(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<96x128xf32, #tile.scope<shared>>
    tile.pipelined %k = %zero to %n stages(1) : i32 {
      tile.parallel (%i, %j) in (96, 128) {
        %x = tile.load %X[%k, %j] : !tensor
        tile.store %x, %s[%i, %j] : memref<96x128xf32, #tile.scope<shared>>
      }
      tile.parallel (%j) in (128) {
        %y = tile.load %s[%k, %j] : memref<96x128xf32, #tile.scope<shared>>
        tile.store %y, %Y[%k, %j] : !tensor
      }
    }
  }
  return
}

// CHECK-LABEL: @source_is_written
// CHECK-NOT: async
// CHECK: return
func.func @source_is_written(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !piece
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      tile.parallel (%i) in (128) {
        %x = tile.load %X[%k, %i] : !tensor
        tile.store %x, %s[%i] : !piece
      }
      tile.parallel (%i) in (128) {
        %y = tile.load %s[%i] : !piece
        tile.store %y, %X[%n, %i] : !tensor
      }
    }
  }
  return
}

// The second life takes the bytes of the first, once all threads have read them.
// CHECK-LABEL: @two_lives
// CHECK: %[[FIRST:.*]] = tile.alloc {tile.offset = 0 : i64}
// CHECK: tile.load %[[FIRST]]
// CHECK: %[[SECOND:.*]] = tile.alloc {tile.offset = 0 : i64}
// CHECK-NEXT: tile.barrier
// CHECK: tile.store %{{.*}}, %[[SECOND]]
func.func @two_lives(%Y: !tensor, %x: f32, %n: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !piece
    tile.parallel (%i) in (128) {
      tile.store %x, %s[%i] : !piece
    }
    %y = tile.load %s[%n] : !piece
    tile.parallel (%i) in (128) {
      tile.store %y, %s[%i] : !piece
    }
  }
  return
}
