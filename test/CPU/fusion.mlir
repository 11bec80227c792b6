// RUN: tile-opt %s --tile-cpu-fuse-loops --cse --tile-cpu-elide-tiles | FileCheck %s

!line = memref<64xf32, #tile.scope<fragment>>

// CHECK-LABEL: func @tile_vanishes
// CHECK-NOT: tile.alloc
// CHECK: tile.parallel
// CHECK-NEXT: %[[X:.*]] = tile.load
// CHECK-NEXT: tile.store %[[X]]
// CHECK-NOT: tile.parallel
func.func @tile_vanishes(%X: memref<64xf32>, %Y: memref<64xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    %line = tile.alloc : !line
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xf32>
      tile.store %x, %line[%i] : !line
    }
    tile.parallel (%i) in (64) {
      %x = tile.load %line[%i] : !line
      tile.store %x, %Y[%i] : memref<64xf32>
    }
  }
  return
}

// CHECK-LABEL: func @reader_runs_ahead
// CHECK: tile.alloc
// CHECK-COUNT-2: tile.parallel
func.func @reader_runs_ahead(%X: memref<64xf32>, %Y: memref<64xf32>) {
  %c63 = arith.constant 63 : i32
  tile.kernel (%bx) in (1) threads(32) {
    %line = tile.alloc : !line
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xf32>
      tile.store %x, %line[%i] : !line
    }
    tile.parallel (%i) in (64) {
      %last = tile.load %line[%c63] : !line
      tile.store %last, %Y[%i] : memref<64xf32>
    }
  }
  return
}

!rows = memref<4x512xf32, #tile.scope<fragment>>
!sums = memref<4xf32, #tile.scope<fragment>>

// CHECK-LABEL: func @rows_fuse_and_the_tile_shrinks
// CHECK: tile.parallel (%{{.*}}) in (4)
// CHECK: tile.alloc : memref<512xf32, #fragment>
// CHECK-COUNT-2: tile.parallel (%{{.*}}) in (512)
func.func @rows_fuse_and_the_tile_shrinks(%X: memref<4x512xf32>, %Y: memref<4x512xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    %rows = tile.alloc : !rows
    %sums = tile.alloc : !sums
    tile.parallel (%i, %j) in (4, 512) {
      %x = tile.load %X[%i, %j] : memref<4x512xf32>
      tile.store %x, %rows[%i, %j] : !rows
      tile.accumulate add %x, %sums[%i] : !sums
    }
    tile.parallel (%i, %j) in (4, 512) {
      %x = tile.load %rows[%i, %j] : !rows
      %sum = tile.load %sums[%i] : !sums
      %share = arith.divf %x, %sum : f32
      tile.store %share, %Y[%i, %j] : memref<4x512xf32>
    }
  }
  return
}
