// RUN: tile-opt %s --tile-mark-parameters | FileCheck %s

// CHECK-LABEL: func @elementwise(
// CHECK-SAME: memref<8xf32>, %{{.*}}: memref<8xf32> {tile.in_place = array<i32: 0>, tile.written})
func.func @elementwise(%X: memref<8xf32>, %Y: memref<8xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (8) {
      %x = tile.load %X[%i] : memref<8xf32>
      %y = arith.negf %x : f32
      tile.store %y, %Y[%i] : memref<8xf32>
    }
  }
  return
}

// In place, the second iteration would negate what the first has stored.
// CHECK-LABEL: func @index_that_repeats(
// CHECK-SAME: memref<8xf32>, %{{.*}}: memref<8xf32> {tile.written})
func.func @index_that_repeats(%X: memref<8xf32>, %Y: memref<8xf32>) {
  %c2 = arith.constant 2 : i32
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (16) {
      %at = arith.floordivsi %i, %c2 : i32
      %x = tile.load %X[%at] : memref<8xf32>
      %y = arith.negf %x : f32
      tile.store %y, %Y[%at] : memref<8xf32>
    }
  }
  return
}

// CHECK-LABEL: func @blocks_that_overlap(
// CHECK-SAME: memref<8xf32>, %{{.*}}: memref<8xf32> {tile.written})
func.func @blocks_that_overlap(%X: memref<8xf32>, %Y: memref<8xf32>) {
  tile.kernel (%bx) in (2) threads(32) {
    tile.parallel (%i) in (4) {
      %at = arith.addi %bx, %i : i32
      %x = tile.load %X[%at] : memref<8xf32>
      %y = arith.negf %x : f32
      tile.store %y, %Y[%at] : memref<8xf32>
    }
  }
  return
}

// CHECK-LABEL: func @wider_view(
// CHECK-SAME: memref<8xi8> {tile.align = 4 : i64, tile.written})
func.func @wider_view(%Bytes: memref<8xi8>) {
  tile.kernel (%bx) in (2) threads(1) {
    %words = tile.view %Bytes : memref<8xi8> to memref<2xi32>
    tile.store %bx, %words[%bx] : memref<2xi32>
  }
  return
}
