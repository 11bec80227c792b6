// RUN: tile-opt %s --tile-print-accesses -o /dev/null 2>&1 | FileCheck %s --match-full-lines

!tile = memref<64xf32, #tile.scope<shared>>

// An access is to the storage behind a slice or a view. Reads never conflict.
// CHECK-LABEL: a kernel of @effects:
// CHECK-NEXT: tile.copy fetch reads X
// CHECK-NEXT: tile.copy fetch writes line
// CHECK-NEXT: tile.load x reads X
// CHECK-NEXT: tile.atomic old reads and writes line
// CHECK-NEXT: tile.copy fetch and tile.atomic old may overlap
// CHECK-NEXT: a kernel of @elements:
func.func @effects(%X: memref<256xf32>) {
  tile.kernel (%bx) in (4) threads(32) {
    %line = tile.alloc : !tile
    %window = tile.slice %X[%bx] dims [0] : memref<256xf32> to !tile.slice<64xf32>
    tile.copy %window to %line : !tile.slice<64xf32> to !tile loc("fetch")
    %x = tile.load %X[%bx] : memref<256xf32>
    %square = tile.view %line : !tile to memref<8x8xf32, #tile.scope<shared>>
    %old = tile.atomic add %x, %square[%bx, %bx] : memref<8x8xf32, #tile.scope<shared>>
  }
  return
}

// CHECK: tile.load own and tile.store put overlap only within an iteration
// CHECK-NEXT: tile.load next and tile.store put may overlap
// CHECK-NEXT: tile.load far and tile.store put are disjoint
func.func @elements(%X: memref<256xf32>) {
  %c1 = arith.constant 1 : i32
  %c64 = arith.constant 64 : i32
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (64) {
      %j = arith.addi %i, %c1 : i32
      %k = arith.addi %i, %c64 : i32
      %own = tile.load %X[%i] : memref<256xf32>
      %next = tile.load %X[%j] : memref<256xf32>
      %far = tile.load %X[%k] : memref<256xf32>
      tile.store %own, %X[%i] : memref<256xf32> loc("put")
    }
  }
  return
}

// Y may be X, and Z may be neither. An op with no name is known by its line.
// CHECK-LABEL: a kernel of @in_place:
// CHECK: tile.store z writes Z
// CHECK-NEXT: tile.load x and tile.store at line [[#@LINE + 6]] overlap only within an iteration
// CHECK-EMPTY:
func.func @in_place(%X: memref<8xf32>, %Y: memref<8xf32> {tile.in_place = array<i32: 0>},
                    %Z: memref<8xf32>) {
  tile.kernel (%bx) in (8) threads(1) {
    %x = tile.load %X[%bx] : memref<8xf32>
    tile.store %x, %Y[%bx] : memref<8xf32>
    tile.store %x, %Z[%bx] : memref<8xf32> loc("z")
  }
  return
}
