// RUN: tile-opt %s --tile-print-sources -o /dev/null 2>&1 | FileCheck %s --match-full-lines

!tile = memref<8xf32, #tile.scope<shared>>

// CHECK-LABEL: a kernel of @through_a_tile:
// CHECK-NEXT: tile.copy in comes from X (tile.copy in)
// CHECK-NEXT: tile.copy out comes from X (tile.copy in)
func.func @through_a_tile(%X: memref<8xf32>, %Y: memref<8xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    %a = tile.alloc : !tile
    tile.copy %X to %a : memref<8xf32> to !tile loc("in")
    tile.copy %a to %Y : !tile to memref<8xf32> loc("out")
  }
  return
}

// A mask may hide what differs, so only the sum certainly varies with X.
// CHECK-LABEL: a kernel of @arithmetic:
// CHECK-NEXT: tile.store added comes from X (tile.load x)
// CHECK-EMPTY:
func.func @arithmetic(%X: memref<8xi32>, %Y: memref<8xi32>, %Z: memref<8xi32>, %n: i32) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile.load %X[%bx] : memref<8xi32>
    %sum = arith.addi %x, %n : i32
    tile.store %sum, %Y[%bx] : memref<8xi32> loc("added")
    %bits = arith.andi %x, %n : i32
    tile.store %bits, %Z[%bx] : memref<8xi32> loc("masked")
  }
  return
}
