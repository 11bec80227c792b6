// RUN: tile-opt %s --tile-check-waits --split-input-file --verify-diagnostics

func.func @written_by_another_block(%Flag: memref<i32>) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%b) in (2) threads(1) {
    // expected-note @below {{the write is here}}
    tile.store %b, %Flag[] : memref<i32>
    // expected-error @below {{this loop waits for another thread to change}}
    scf.while : () -> () {
      %flag = tile.load %Flag[] : memref<i32>
      %is_clear = arith.cmpi eq, %flag, %c0 : i32
      scf.condition(%is_clear)
    } do {
      scf.yield
    }
  }
  return
}

// -----

func.func @a_search_ends_by_itself(%X: memref<8xi32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (2) threads(1) {
    %at = tile.alloc : memref<i32, #tile.scope<local>>
    tile.store %c0, %at[] : memref<i32, #tile.scope<local>>
    scf.while : () -> () {
      %i = tile.load %at[] : memref<i32, #tile.scope<local>>
      %x = tile.load %X[%i] : memref<8xi32>
      %is_set = arith.cmpi ne, %x, %c0 : i32
      scf.condition(%is_set)
    } do {
      %i = tile.load %at[] : memref<i32, #tile.scope<local>>
      %next = arith.addi %i, %c1 : i32
      tile.store %next, %at[] : memref<i32, #tile.scope<local>>
      scf.yield
    }
    tile.store %c0, %X[%b] : memref<8xi32>
  }
  return
}
