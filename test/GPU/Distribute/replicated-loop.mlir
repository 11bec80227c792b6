// RUN: tile-opt %s --tile-lower=target=cuda | tile-translate --tile-to-cuda | FileCheck %s

// Every thread keeps the fragment, but only one stores to the tensors.
// CHECK:      kept = cube;
// CHECK-NEXT: if (is_original
// CHECK-NEXT:   Mean[bx] = sum;
// CHECK:      if (is_original
// CHECK-NEXT:   Square[bx] = difference;
func.func @statistics(%Mean: memref<4xf32> {tile.name = "Mean"},
                      %Square: memref<4xf32> {tile.name = "Square"},
                      %Y: memref<4x1024xf32> {tile.name = "Y"}) {
  tile.kernel (%bx) in (4) threads(128) {
    %kept = tile.alloc : memref<1xf32, #tile.scope<fragment>>
    %total = tile.alloc : memref<1xf32, #tile.scope<fragment>>
    %values = tile.alloc : memref<1x1024xf32, #tile.scope<fragment>>
    tile.parallel (%i, %j) in (1, 1024) {
      %value = tile.load %Y[%bx, %j] : memref<4x1024xf32>
      tile.store %value, %values[%i, %j] : memref<1x1024xf32, #tile.scope<fragment>>
    }
    tile.reduce add %values to %total dim(1)
        : memref<1x1024xf32, #tile.scope<fragment>> to memref<1xf32, #tile.scope<fragment>>
    tile.parallel (%i) in (1) {
      %row = arith.addi %bx, %i : i32
      %x = tile.load %total[%i] : memref<1xf32, #tile.scope<fragment>>
      %square = arith.mulf %x, %x : f32
      %sum = arith.addf %square, %x : f32
      %cube = arith.mulf %sum, %x : f32
      tile.store %cube, %kept[%i] : memref<1xf32, #tile.scope<fragment>>
      tile.store %sum, %Mean[%row] : memref<4xf32>
      %difference = arith.subf %cube, %square : f32
      tile.store %difference, %Square[%row] : memref<4xf32>
    }
    tile.parallel (%i, %j) in (1, 1024) {
      %value = tile.load %kept[%i] : memref<1xf32, #tile.scope<fragment>>
      %old = tile.load %values[%i, %j] : memref<1x1024xf32, #tile.scope<fragment>>
      %scaled = arith.mulf %old, %value : f32
      tile.store %scaled, %Y[%bx, %j] : memref<4x1024xf32>
    }
  }
  return
}
