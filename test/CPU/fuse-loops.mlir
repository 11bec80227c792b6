// RUN: tile-opt %s --tile-cpu-fuse-loops | FileCheck %s

!line = memref<64xf32, #tile.scope<fragment>>
!rows = memref<4x512xf32, #tile.scope<fragment>>
!sums = memref<4xf32, #tile.scope<fragment>>

// CHECK-LABEL: func @same_extents
// CHECK: tile.parallel (%[[I:.*]]) in (64) {
// CHECK-NEXT: tile.load %arg0[%[[I]]]
// CHECK-NEXT: tile.store %{{.*}}, %[[LINE:.*]][%[[I]]]
// CHECK-NEXT: tile.load %[[LINE]][%[[I]]]
// CHECK-NEXT: tile.store %{{.*}}, %arg1[%[[I]]]
func.func @same_extents(%X: memref<64xf32>, %Y: memref<64xf32>) {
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

// A row's sum must be complete before it is read, so only the rows fuse.
// CHECK-LABEL: func @long_rows
// CHECK: tile.parallel (%[[I:.*]]) in (4) {
// CHECK-NEXT: tile.parallel (%{{[^,]*}}) in (512) {
// CHECK: tile.accumulate add %{{.*}}, %[[SUMS:.*]][%[[I]]]
// CHECK-NEXT: }
// CHECK-NEXT: tile.parallel (%{{[^,]*}}) in (512) {
// CHECK: tile.load %[[SUMS]][%[[I]]]
func.func @long_rows(%X: memref<4x512xf32>, %Y: memref<4x512xf32>) {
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
