// RUN: tile-opt %s --tile-gpu-fold-reshapes | FileCheck %s

!rows = memref<8x256xf32, #tile.scope<fragment>>
!groups = memref<8x8x32xf32, #tile.scope<fragment>>
!other = memref<256x8xf32, #tile.scope<fragment>>

// CHECK-LABEL: func @split_dimension
// CHECK: %[[ROWS:.*]] = tile.alloc : memref<8x256xf32, #fragment>
// CHECK-NOT: tile.view
// CHECK: tile.parallel (%[[I:.*]], %[[J:.*]]) in (8, 256) {
// CHECK: %[[GROUP:.*]] = arith.divsi %[[J]], %c32_i32
// CHECK: %[[X:.*]] = tile.load %[[ROWS]][%[[I]], %[[J]]]
// CHECK: tile.accumulate max %[[X]], %arg0[%[[I]], %[[GROUP]]]
func.func @split_dimension(%Peaks: memref<8x8xf32>) {
  tile.kernel (%bx) in (1) threads(128) {
    %rows = tile.alloc : !rows
    %groups = tile.view %rows : !rows to !groups
    tile.parallel (%i, %g, %e) in (8, 8, 32) {
      %x = tile.load %groups[%i, %g, %e] : !groups
      tile.accumulate max %x, %Peaks[%i, %g] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: func @neither_shape_merges_the_other
// CHECK: %[[VIEW:.*]] = tile.view
// CHECK: tile.store %{{.*}}, %[[VIEW]]
func.func @neither_shape_merges_the_other(%x: f32) {
  tile.kernel (%bx) in (1) threads(128) {
    %rows = tile.alloc : !rows
    %other = tile.view %rows : !rows to !other
    tile.parallel (%i, %j) in (256, 8) {
      tile.store %x, %other[%i, %j] : !other
    }
  }
  return
}
