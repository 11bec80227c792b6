// RUN: tile-opt %s --tile-sink-variables | FileCheck %s

!variable = memref<i32, #tile.scope<local>>

// CHECK-LABEL: @roles
// CHECK: %[[KEPT:.*]] = tile.alloc
// CHECK-NOT: tile.alloc
// CHECK: tile.partition
// CHECK-NEXT: %[[FIRST:.*]] = tile.alloc
// CHECK-NEXT: tile.store %arg0, %[[FIRST]]
// CHECK-NEXT: %[[X:.*]] = tile.load %[[FIRST]]
// CHECK-NEXT: tile.store %[[X]], %[[KEPT]]
// CHECK: tile.partition
// CHECK-NEXT: %[[SECOND:.*]] = tile.alloc
// CHECK-NEXT: tile.store %arg0, %[[SECOND]]
// CHECK-NEXT: tile.load %[[SECOND]]
// CHECK: tile.partition
// CHECK-NEXT: tile.load %[[KEPT]]
func.func @roles(%start: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %own = tile.alloc : !variable
    %kept = tile.alloc : !variable
    tile.store %start, %own[] : !variable
    tile.partition warps(0 to 1) {
      %x = tile.load %own[] : !variable
      tile.store %x, %kept[] : !variable
      tile.barrier id(1) threads(64)
    }
    tile.partition warps(1 to 2) {
      %x = tile.load %own[] : !variable
      tile.barrier id(1) threads(64)
    }
    tile.partition warps(0 to 1) {
      %x = tile.load %kept[] : !variable
    }
  }
  return
}
