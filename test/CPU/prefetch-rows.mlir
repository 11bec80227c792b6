// RUN: tile-opt %s --tile-cpu-prefetch-rows | FileCheck %s

!row = memref<512xf32, #tile.scope<fragment>>

// The pass that leaves memory idle fetches the row of the next block.
// CHECK-LABEL: func @next_block
// CHECK: tile.kernel (%[[BX:.*]]) in
// CHECK-NOT: prefetch
// CHECK: tile.load %arg0
// CHECK: tile.parallel
// CHECK: %[[ROW:.*]] = arith.muli %[[BX]], %c512_i32
// CHECK: %[[HERE:.*]] = arith.addi %[[ROW]],
// CHECK: %[[BELOW:.*]] = arith.addi %[[HERE]], %c512_i32
// CHECK: %[[WIDE:.*]] = arith.extsi %[[BELOW]]
// CHECK: %[[BYTES:.*]] = arith.muli %[[WIDE]], %c4_i64
// CHECK: tile_machine.prefetch %arg0[%[[BYTES]]]
// CHECK: math.exp
// CHECK-NOT: prefetch
func.func @next_block(%X: memref<64x512xf32>, %Y: memref<64x512xf32>) {
  tile.kernel (%bx) in (64) threads(32) {
    %row = tile.alloc : !row
    tile.parallel (%j) in (512) {
      %x = tile.load %X[%bx, %j] : memref<64x512xf32>
      tile.store %x, %row[%j] : !row
    }
    tile.parallel (%j) in (512) {
      %x = tile.load %row[%j] : !row
      %y = math.exp %x : f32
      tile.store %y, %row[%j] : !row
    }
    tile.parallel (%j) in (512) {
      %y = tile.load %row[%j] : !row
      tile.store %y, %Y[%bx, %j] : memref<64x512xf32>
    }
  }
  return
}

// CHECK-LABEL: func @row_is_chosen_by_data
// CHECK-NOT: prefetch
// CHECK: return
func.func @row_is_chosen_by_data(%X: memref<64x512xf32>, %Which: memref<64xi32>) {
  tile.kernel (%bx) in (64) threads(32) {
    %row = tile.alloc : !row
    %i = tile.load %Which[%bx] : memref<64xi32>
    tile.parallel (%j) in (512) {
      %x = tile.load %X[%i, %j] : memref<64x512xf32>
      tile.store %x, %row[%j] : !row
    }
    tile.parallel (%j) in (512) {
      %x = tile.load %row[%j] : !row
      %y = math.exp %x : f32
      tile.store %y, %row[%j] : !row
    }
  }
  return
}
