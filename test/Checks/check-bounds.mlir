// RUN: tile-opt %s --tile-check-bounds --split-input-file --verify-diagnostics | FileCheck %s

func.func @constant_index() {
  tile.kernel (%bx) in (1) threads(64) {
    %c4 = arith.constant 4 : i32
    // expected-note @below {{line allocated here}}
    %line = tile.alloc : memref<4xi32, #tile.scope<shared>>
    // expected-error @below {{index 4 is out of bounds for dimension 0 of line, which is 4}}
    tile.store %bx, %line[%c4] : memref<4xi32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @every_iteration() {
  tile.kernel (%bx) in (1) threads(64) {
    %c4 = arith.constant 4 : i32
    // expected-note @below {{line allocated here}}
    %line = tile.alloc : memref<4xi32, #tile.scope<shared>>
    tile.parallel (%i) in (4) {
      %before = arith.subi %i, %c4 : i32
      %over_the_edge = tile.slice %line[%before] dims [0] : memref<4xi32, #tile.scope<shared>> to !tile.slice<2xi32>
      %at = arith.subi %before, %c4 : i32
      // expected-error @below {{index -8..-5 is out of bounds}}
      %part = tile.slice %line[%at] dims [0] : memref<4xi32, #tile.scope<shared>> to !tile.slice<2xi32>
    }
  }
  return
}

// -----

func.func @unreachable(%n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %c4 = arith.constant 4 : i32
    %c64 = arith.constant 64 : i32
    %line = tile.alloc : memref<4xi32, #tile.scope<shared>>
    %tx = tile.thread_id 0
    %never = arith.cmpi sge, %tx, %c64 : i32
    scf.if %never {
      tile.store %bx, %line[%c4] : memref<4xi32, #tile.scope<shared>>
    }
    tile.pipelined %k = %n to %n stages(2) : i32 {
      tile.store %bx, %line[%c4] : memref<4xi32, #tile.scope<shared>>
    }
  }
  return
}

// -----

func.func @tensors_follow_the_bounds_rule(%X: memref<4xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    %c4 = arith.constant 4 : i32
    tile.store %bx, %X[%c4] : memref<4xi32>
  }
  return
}

// -----

func.func @guard_that_is_off_by_one(%blocks: i32) {
  tile.kernel (%bx) in (%blocks) threads(64) {
    %c100 = arith.constant 100 : i32
    // expected-note @below {{line allocated here}}
    %line = tile.alloc : memref<100xi32, #tile.scope<shared>>
    tile.parallel (%i) in (128) {
      %is_inside = arith.cmpi sle, %i, %c100 : i32
      scf.if %is_inside {
        // expected-error @below {{index 100 is out of bounds}}
        tile.store %bx, %line[%i] : memref<100xi32, #tile.scope<shared>>
      }
    }
  }
  return
}

// -----

func.func @overrun_for_some_arguments(%n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %line = tile.alloc : memref<100xi32, #tile.scope<shared>>
    tile.parallel (%i) in (%n) {
      tile.store %bx, %line[%i] : memref<100xi32, #tile.scope<shared>>
    }
  }
  return
}

// -----

// CHECK-LABEL: @fragment_sized_by_its_loops
// CHECK: tile.alloc : memref<64xi32
func.func @fragment_sized_by_its_loops(%X: memref<64xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    %own = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    tile.parallel (%i) in (64) {
      tile.store %i, %own[%i] : memref<4xi32, #tile.scope<fragment>>
    }
    tile.parallel (%i) in (64) {
      %x = tile.load %own[%i] : memref<4xi32, #tile.scope<fragment>>
      tile.store %x, %X[%i] : memref<64xi32>
    }
  }
  return
}
