// RUN: tile-opt %s --tile-cpu-elide-tiles | FileCheck %s

!line = memref<64xf32, #tile.scope<fragment>>
!rows = memref<4x512xf32, #tile.scope<fragment>>

// CHECK-LABEL: func @tile_vanishes
// CHECK: tile.kernel
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: %[[X:.*]] = tile.load %arg0
// CHECK-NEXT: tile.store %[[X]], %arg1
func.func @tile_vanishes(%X: memref<64xf32>, %Y: memref<64xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    %line = tile.alloc : !line
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xf32>
      tile.store %x, %line[%i] : !line
      %y = tile.load %line[%i] : !line
      tile.store %y, %Y[%i] : memref<64xf32>
    }
  }
  return
}

// The load may be of either element, so only the overwritten store goes.
// CHECK-LABEL: func @overwritten_store
// CHECK: %[[LINE:.*]] = tile.alloc
// CHECK-NEXT: tile.store %arg2, %[[LINE]]
// CHECK-NEXT: tile.load %[[LINE]][%arg3]
func.func @overwritten_store(%Y: memref<64xf32>, %old: f32, %new: f32, %at: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %line = tile.alloc : !line
    tile.store %old, %line[%bx] : !line
    tile.store %new, %line[%bx] : !line
    %y = tile.load %line[%at] : !line
    tile.store %y, %Y[%bx] : memref<64xf32>
  }
  return
}

// CHECK-LABEL: func @tile_shrinks_to_a_row
// CHECK: tile.parallel (%{{.*}}) in (4) {
// CHECK-NEXT: %[[ROW:.*]] = tile.alloc : memref<512xf32, #fragment>
// CHECK-NEXT: tile.parallel (%[[J:.*]]) in (512) {
// CHECK: tile.store %{{.*}}, %[[ROW]][%[[J]]]
func.func @tile_shrinks_to_a_row(%X: memref<4x512xf32>, %Y: memref<4x512xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    %rows = tile.alloc : !rows
    tile.parallel (%i) in (4) {
      tile.parallel (%j) in (512) {
        %x = tile.load %X[%i, %j] : memref<4x512xf32>
        tile.store %x, %rows[%i, %j] : !rows
      }
      tile.parallel (%j) in (512) {
        %x = tile.load %rows[%i, %j] : !rows
        tile.store %x, %Y[%i, %j] : memref<4x512xf32>
      }
    }
  }
  return
}
