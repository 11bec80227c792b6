// RUN: tile-opt %s --tile-print-wait-loops -o /dev/null 2>&1 | FileCheck %s --match-full-lines

!flag = memref<i32, #tile.scope<shared>>

// The last loop polls a tensor that the kernel never changes.
// CHECK-LABEL: a kernel of @polls:
// CHECK-NEXT: tile.atomic near waits for tile.atomic set_near, in its own block
// CHECK-NEXT: tile.atomic far waits for tile.atomic set_far, in any block
// CHECK-EMPTY:
func.func @polls(%Flag: memref<i32>, %Fixed: memref<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (2) threads(64) {
    %flag = tile.alloc : !flag
    scf.while : () -> () {
      %near = tile.atomic or %c0, %flag[] order(acquire) : !flag
      %is_clear = arith.cmpi eq, %near, %c0 : i32
      scf.condition(%is_clear)
    } do {
      scf.yield
    }
    scf.while : () -> () {
      %far = tile.atomic or %c0, %Flag[] order(acquire) : memref<i32>
      %is_clear = arith.cmpi eq, %far, %c0 : i32
      scf.condition(%is_clear)
    } do {
      scf.yield
    }
    scf.while : () -> () {
      %fixed = tile.atomic or %c0, %Fixed[] order(acquire) : memref<i32>
      %is_clear = arith.cmpi eq, %fixed, %c0 : i32
      scf.condition(%is_clear)
    } do {
      scf.yield
    }
    %set_near = tile.atomic exchange %c1, %flag[] order(release) : !flag
    %set_far = tile.atomic exchange %c1, %Flag[] order(release) : memref<i32>
  }
  return
}
