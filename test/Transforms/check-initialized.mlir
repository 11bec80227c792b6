// RUN: tile-opt %s --tile-check-initialized --split-input-file --verify-diagnostics

func.func @sum_in_a_loop(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{total allocated here}}
    %total = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    tile.pipelined %k = %bx to %n stages(2) : i32 {
      // expected-warning @below {{total is read before it is written}}
      tile.copy %X to %total atomic(add) : memref<4xi32> to memref<4xi32, #tile.scope<fragment>>
    }
  }
  return
}

// -----

func.func @reduction_that_starts_afresh(%X: memref<4x4xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    tile.reduce add %X to %total dim(0) : memref<4x4xi32> to memref<4xi32, #tile.scope<fragment>>
  }
  return
}

// -----

func.func @read_of_an_earlier_trip(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    tile.pipelined %k = %bx to %n stages(2) : i32 {
      %is_later = arith.cmpi sgt, %k, %bx : i32
      scf.if %is_later {
        tile.copy %total to %X : memref<4xi32, #tile.scope<fragment>> to memref<4xi32>
      }
      tile.fill %total, %k : memref<4xi32, #tile.scope<fragment>>
    }
  }
  return
}

// -----

func.func @consumer_before_producer(%X: memref<4xi32>, %is_consumer: i1) {
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : memref<4xi32, #tile.scope<shared>>
    scf.if %is_consumer {
      tile.barrier id(1) threads(64)
      tile.copy %total to %X : memref<4xi32, #tile.scope<shared>> to memref<4xi32>
    } else {
      tile.fill %total, %bx : memref<4xi32, #tile.scope<shared>>
      tile.barrier id(1) threads(64)
    }
  }
  return
}

// -----

func.func @sum_into_an_output(%X: memref<4xi32>, %Sum: memref<4xi32> {tile.result = 0},
                              %Given: memref<4xi32>) {
  %Cleared = tile.empty : memref<4xi32>
  %Scratch = tile.empty : memref<4xi32>
  tile.kernel (%bx) in (4) threads(64) {
    %old = tile.atomic exchange %bx, %Cleared[%bx] : memref<4xi32>
  }
  tile.kernel (%bx) in (2) threads(64) {
    // expected-warning @below {{is updated, but starts with no defined contents}}
    tile.copy %X to %Sum atomic(add) : memref<4xi32> to memref<4xi32>
    tile.copy %X to %Cleared atomic(add) : memref<4xi32> to memref<4xi32>
    // expected-warning @below {{Scratch is read, but starts with no defined contents}}
    tile.copy %Scratch to %Given atomic(add) : memref<4xi32> to memref<4xi32>
  }
  return
}
