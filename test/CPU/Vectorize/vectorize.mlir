// RUN: tile-opt %s --tile-set-target=cpu=x86-64-v3 --tile-cpu-vectorize \
// RUN:   | FileCheck %s --implicit-check-not=tile.parallel

// The offset and the scale stay scalar.
// CHECK-LABEL: func @contiguous
// CHECK: %[[X:.*]] = tile_machine.read %arg0[%[[AT:.*]] : i32] : memref<64xf32> -> vector<8xf32>
// CHECK: %[[SCALE:.*]] = tile.load %arg1
// CHECK: %[[SCALES:.*]] = vector.broadcast %[[SCALE]]
// CHECK: %[[Y:.*]] = arith.mulf %[[X]], %[[SCALES]] : vector<8xf32>
// CHECK: tile_machine.write %[[Y]], %arg0[%[[AT]] : i32] :
func.func @contiguous(%X: memref<64xf32>, %Scale: memref<8xf32>) {
  %c8 = arith.constant 8 : i32
  tile.kernel (%bx) in (8) threads(32) {
    %first = arith.muli %bx, %c8 : i32
    tile.parallel (%lane) in (8) {
      %at = arith.addi %first, %lane : i32
      %x = tile.load %X[%at] in_bounds : memref<64xf32>
      %scale = tile.load %Scale[%bx] in_bounds : memref<8xf32>
      %y = arith.mulf %x, %scale : f32
      tile.store %y, %X[%at] in_bounds : memref<64xf32>
    }
  }
  return
}

// CHECK-LABEL: func @branch_becomes_a_mask
// CHECK: %[[OVER:.*]] = arith.cmpf ogt, {{.*}} : vector<8xf32>
// CHECK-NOT: scf.if
// CHECK: tile_machine.write {{.*}} mask(%[[OVER]] : vector<8xi1>)
func.func @branch_becomes_a_mask(%X: memref<8xf32>, %limit: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%lane) in (8) {
      %x = tile.load %X[%lane] in_bounds : memref<8xf32>
      %over = arith.cmpf ogt, %x, %limit : f32
      scf.if %over {
        tile.store %limit, %X[%lane] in_bounds : memref<8xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: func @gather
// CHECK: %[[AT:.*]] = tile_machine.read %arg1{{.*}} -> vector<8xi32>
// CHECK: tile_machine.read %arg0[%[[AT]] : vector<8xi32>]
func.func @gather(%Table: memref<256xf32>, %At: memref<8xi32>, %Y: memref<8xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%lane) in (8) {
      %at = tile.load %At[%lane] in_bounds : memref<8xi32>
      %y = tile.load %Table[%at] in_bounds : memref<256xf32>
      tile.store %y, %Y[%lane] in_bounds : memref<8xf32>
    }
  }
  return
}
