// RUN: tile-opt %s --tile-gpu-select-copies --canonicalize | FileCheck %s

!tensor = memref<100x64xf32>
!tile = memref<32x64xf32, #tile.scope<shared>>
!box = !tile.slice<32x64xf32>

// CHECK-LABEL: @box
// CHECK-SAME: (%[[X:.*]]: memref
// CHECK: %[[S:.*]] = tile.alloc
// CHECK: tile.pipelined %[[K:.*]] =
// CHECK-NEXT: tile.parallel (%[[I:.*]], %[[J:.*]]) in (32, 64)
// CHECK-NEXT: %[[ROW:.*]] = arith.addi %[[K]], %[[I]]
// CHECK-NEXT: tile_machine.copy_element %[[X]][%[[ROW]], %[[J]]] to %[[S]][%[[I]], %[[J]]] :
func.func @box(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %rows = tile.slice %X[%k, %zero] dims [0, 1] : !tensor to !box
      tile.copy %rows to %s : !box to !tile
    }
  }
  return
}

// The instruction itself writes the zeros past the end of a slice.
// CHECK-LABEL: @short_slice
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt, %{{.*}}, %arg1
// CHECK-NEXT: tile_machine.copy_element {{.*}} if(%[[INSIDE]]) :
func.func @short_slice(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %rows = tile.slice %X[%k, %zero] dims [0, 1] sizes(%n) : !tensor to !tile.slice<?x64xf32>
      tile.copy %rows to %s : !tile.slice<?x64xf32> to !tile
    }
  }
  return
}

// CHECK-LABEL: @padding
// CHECK: arith.cmpi slt, %{{.*}}, %c100
// CHECK-NEXT: %[[INSIDE:.*]] = arith.andi
// CHECK-NEXT: tile_machine.copy_element {{.*}} if(%[[INSIDE]]) else(%arg2) in_bounds :
func.func @padding(%X: !tensor, %n: i32, %fill: f32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %rows = tile.slice %X[%k, %zero] dims [0, 1] : !tensor to !box
      tile.copy %rows to %s padding(%fill) : !box to !tile
    }
  }
  return
}

// CHECK-LABEL: @left_to_loops
// CHECK-COUNT-5: tile.copy %
func.func @left_to_loops(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    %h = tile.alloc : memref<32x64xf16, #tile.scope<shared>>
    %rows = tile.slice %X[%n, %zero] dims [0, 1] : !tensor to !box
    tile.copy %rows to %s async : !box to !tile
    tile.pipelined %k = %zero to %n stages(0) : i32 {
      tile.copy %rows to %s : !box to !tile
    }
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      tile.copy %rows to %h : !box to memref<32x64xf16, #tile.scope<shared>>
      tile.copy %rows to %s atomic(add) : !box to !tile
      tile.copy %s to %rows : !tile to !box
    }
  }
  return
}
