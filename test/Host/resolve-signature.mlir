// RUN: tile-opt %s --tile-resolve-signature | FileCheck %s

// CHECK-LABEL: func @outputs_then_sizes(
// CHECK-SAME: %[[X:[^:]*]]: memref<?xf32> {tile.name = "X"}
// CHECK-SAME: memref<8xf32> {tile.name = "Between", tile.workspace}
// CHECK-SAME: %[[Y:[^:]*]]: memref<?xf32> {tile.name = "Y", tile.result = 0 : i64}
// CHECK-SAME: %[[N:[^:]*]]: i32 {tile.name = "n", tile.size})
// CHECK: tile.bind %[[X]] sizes(%[[N]])
// CHECK: tile.bind %[[Y]] sizes(%[[N]])
// CHECK-NEXT: return{{$}}
func.func @outputs_then_sizes(%X: memref<?xf32>) -> memref<?xf32> attributes {tile.program} {
  %n = tile.symbol "n" : i32
  tile.bind %X sizes(%n) : memref<?xf32>
  %Between = tile.empty : memref<8xf32>
  %Y = tile.empty sizes(%n) : memref<?xf32>
  return %Y : memref<?xf32>
}

// CHECK-LABEL: func @dimensions(
// CHECK-SAME: %[[COLUMNS:[^: ]*]]: i64 {tile.name = "X_size1", tile.size})
// CHECK: %[[ROWS:.*]] = arith.constant 7 : i64
// CHECK: tile.kernel ({{.*}}) in (%[[ROWS]], %[[COLUMNS]])
func.func @dimensions(%X: memref<7x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %X, %c0 : memref<7x?xf32>
  %columns = memref.dim %X, %c1 : memref<7x?xf32>
  %height = arith.index_cast %rows : index to i64
  %width = arith.index_cast %columns : index to i64
  tile.kernel (%by : i64, %bx : i64) in (%height, %width) threads(1) {}
  return
}

// CHECK-LABEL: func @dynamic_view(
// CHECK: cf.assert %{{.*}}, "X has the wrong shape for a view of it
// CHECK-NEXT: tile.kernel
func.func @dynamic_view(%X: memref<?xf32>) {
  tile.kernel (%bx) in (1) threads(1) {
    %square = tile.view %X : memref<?xf32> to memref<4x4xf32>
    %zero = arith.constant 0.0 : f32
    tile.fill %square, %zero : memref<4x4xf32>
  }
  return
}

// CHECK-LABEL: func @unused_view(
// CHECK-NOT: cf.assert
// CHECK: tile.kernel
func.func @unused_view(%X: memref<?xf32>) {
  tile.kernel (%bx) in (1) threads(1) {
    %square = tile.view %X : memref<?xf32> to memref<4x4xf32>
  }
  return
}

// CHECK-LABEL: func @tile_2x2dway()
// CHECK-SAME: tile.program = "2-way"
func.func @"2-way"() attributes {tile.program} {
  return
}
