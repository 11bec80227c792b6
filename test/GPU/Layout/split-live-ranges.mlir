// RUN: tile-opt %s --tile-gpu-split-live-ranges | FileCheck %s

!line = memref<64xf32, #tile.scope<shared>>

// The last loop overwrites only half, so it continues the second live range.
// CHECK-LABEL: func @overwritten
// CHECK: %[[FIRST:.*]] = tile.alloc
// CHECK: tile.store %{{.*}}, %[[FIRST]][
// CHECK: tile.load %[[FIRST]][
// CHECK-NEXT: %[[SECOND:.*]] = tile.alloc
// CHECK: tile.store %{{.*}}, %[[SECOND]][
// CHECK-NOT: tile.alloc
// CHECK: tile.store %{{.*}}, %[[SECOND]][
// CHECK: tile.load %[[SECOND]][
func.func @overwritten(%x: f32, %at: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %line = tile.alloc : !line
    tile.parallel (%i) in (64) {
      tile.store %x, %line[%i] : !line
    }
    %y = tile.load %line[%at] : !line
    tile.parallel (%i) in (64) {
      tile.store %y, %line[%i] : !line
    }
    tile.parallel (%i) in (32) {
      tile.store %x, %line[%i] : !line
    }
    %z = tile.load %line[%at] : !line
  }
  return
}

// Each trip reads what the one before left in %carried, but not in %fresh.
// CHECK-LABEL: func @sinks_into_a_loop
// CHECK: %[[CARRIED:.*]] = tile.alloc
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.load %[[CARRIED]][
// CHECK-NEXT: %[[FRESH:.*]] = tile.alloc
// CHECK: tile.load %[[FRESH]][
func.func @sinks_into_a_loop(%n: i32) {
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %fresh = tile.alloc : !line
    %carried = tile.alloc : !line
    scf.for %k = %bx to %n step %c1 : i32 {
      %x = tile.load %carried[%k] : !line
      tile.parallel (%i) in (64) {
        tile.store %x, %fresh[%i] : !line
        tile.store %x, %carried[%i] : !line
      }
      %y = tile.load %fresh[%k] : !line
    }
  }
  return
}
