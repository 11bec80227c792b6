// RUN: tile-opt %s --tile-print-exclusive -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// CHECK-LABEL: a kernel of @apart:
// CHECK-NEXT: X is exclusive
// CHECK-NEXT: Y is exclusive
// CHECK-NEXT: Sum is shared
func.func @apart(%X: memref<8xi32>, %Y: memref<8xi32>, %Sum: memref<8xi32>) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    tile_machine.write %x, %Y[%bx : i32] : i32, memref<8xi32>
    %old = tile_machine.update add %x, %Sum[%x : i32] : i32, memref<8xi32>
  }
  return
}

// Past a barrier, another thread may read what this one wrote.
// CHECK-LABEL: a kernel of @barrier:
// CHECK-NEXT: X is exclusive
// CHECK-NEXT: Y is shared
func.func @barrier(%X: memref<8xi32>, %Y: memref<8xi32>) {
  tile.kernel (%bx) in (8) threads(32) {
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    tile_machine.write %x, %Y[%bx : i32] : i32, memref<8xi32>
    tile.barrier
  }
  return
}

// CHECK-LABEL: a kernel of @in_place:
// CHECK-NEXT: X is shared
// CHECK-NEXT: Y is shared
func.func @in_place(%X: memref<8xi32>, %Y: memref<8xi32> {tile.in_place = array<i32: 0>}) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile_machine.read %X[%bx : i32] : memref<8xi32> -> i32
    tile_machine.write %x, %Y[%bx : i32] : i32, memref<8xi32>
  }
  return
}
