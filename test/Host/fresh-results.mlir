// RUN: tile-opt %s --tile-set-target=target=cuda --tile-mark-parameters | FileCheck %s

// CHECK-LABEL: func @allocated_by_the_call(
// CHECK-SAME: {tile.result = 0 : i64, tile.written})
func.func @allocated_by_the_call(%X: memref<8xf32>, %Y: memref<8xf32> {tile.result = 0}) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile.load %X[%bx] : memref<8xf32>
    tile.store %x, %Y[%bx] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: func @supplied_by_the_caller(
// CHECK-SAME: {tile.in_place = array<i32: 0>, tile.result = 0 : i64, tile.written})
func.func @supplied_by_the_caller(%X: memref<8xf32>, %Y: memref<8xf32> {tile.result = 0})
    attributes {tile.exported} {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile.load %X[%bx] : memref<8xf32>
    tile.store %x, %Y[%bx] : memref<8xf32>
  }
  return
}
