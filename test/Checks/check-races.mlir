// RUN: tile-opt %s --tile-check-races --split-input-file --verify-diagnostics

func.func @different_values(%X: memref<4xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{the loop starts here}}
    tile.parallel (%i) in (4) {
      // expected-error @below {{iterations (i=0) and (i=1) of this parallel loop store different values in the same element of X}}
      tile.store %i, %X[%bx] : memref<4xi32>
    }
  }
  return
}

// -----

func.func @two_updates(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{the loop starts here}}
    tile.parallel (%i, %j) in (4, 4) {
      %x = tile.load %X[%i] : memref<4xi32>
      %sum = arith.addi %x, %n : i32
      // expected-error @below {{iterations (i=0, j=0) and (i=0, j=1) of this parallel loop both update the same element of X}}
      tile.store %sum, %X[%i] : memref<4xi32>
    }
  }
  return
}

// -----

func.func @read_of_a_neighbour(%X: memref<5xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    %c1 = arith.constant 1 : i32
    // expected-note @below {{the loop starts here}}
    tile.parallel (%i) in (4) {
      %next = arith.addi %i, %c1 : i32
      // expected-note @below {{the other access is here}}
      %x = tile.load %X[%next] : memref<5xi32>
      // expected-error @below {{read and write the same element of X}}
      tile.store %x, %X[%i] : memref<5xi32>
    }
  }
  return
}

// -----

func.func @one_value(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (4) {
      tile.store %n, %X[%bx] : memref<4xi32>
    }
  }
  return
}

// -----

// The four quotients are equal for most n.
func.func @values_that_may_be_equal(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %c16 = arith.constant 16 : i32
    tile.parallel (%i) in (4) {
      %sum = arith.addi %n, %i : i32
      %group = arith.floordivsi %sum, %c16 : i32
      tile.store %group, %X[%bx] : memref<4xi32>
    }
  }
  return
}

// -----

func.func @scatter(%X: memref<4xi32>, %To: memref<4xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (4) {
      %at = tile.load %To[%i] : memref<4xi32>
      tile.store %i, %X[%at] : memref<4xi32>
    }
  }
  return
}

// -----

func.func @two_maxima(%A: memref<4x4xf32>, %X: memref<4xf32>) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{the loop starts here}}
    tile.parallel (%i, %j) in (4, 4) {
      %x = tile.load %X[%i] : memref<4xf32>
      %a = tile.load %A[%i, %j] : memref<4x4xf32>
      %greater = arith.maxnumf %x, %a : f32
      // expected-error @below {{iterations (i=0, j=0) and (i=0, j=1) of this parallel loop both update the same element of X}}
      tile.store %greater, %X[%i] : memref<4xf32>
    }
  }
  return
}

// -----

func.func @one_maximum(%A: memref<4xf32>, %X: memref<4xf32>) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i, %j) in (4, 4) {
      %x = tile.load %X[%i] : memref<4xf32>
      %a = tile.load %A[%i] : memref<4xf32>
      %greater = arith.maxnumf %x, %a : f32
      tile.store %greater, %X[%i] : memref<4xf32>
    }
  }
  return
}

// -----

func.func @fragment_as_a_variable() {
  // expected-note @below {{the launch starts here}}
  tile.kernel (%bx) in (1) threads(64) {
    %own = tile.alloc : memref<64xi32, #tile.scope<fragment>>
    %thread = tile.thread_id 0
    tile.store %bx, %own[%bx] : memref<64xi32, #tile.scope<fragment>>
    tile.store %thread, %own[%thread] : memref<64xi32, #tile.scope<fragment>>
    %first = arith.cmpi eq, %thread, %bx : i32
    scf.if %first {
      tile.store %thread, %own[%bx] : memref<64xi32, #tile.scope<fragment>>
    }
    // expected-error @below {{threads 0 and 1 of this block store different values in the same element of own}}
    tile.store %thread, %own[%bx] : memref<64xi32, #tile.scope<fragment>>
  }
  return
}

// -----

func.func @run_time_extent(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{the loop starts here}}
    tile.parallel (%i) in (%n) {
      // expected-error @below {{iterations (i=0) and (i=1) of this parallel loop store different values}}
      tile.store %i, %X[%bx] : memref<4xi32>
    }
  }
  return
}

// -----

func.func @two_blocks(%A: memref<?x4xi32>, %X: memref<4xi32>, %n: i32) {
  // expected-note @below {{the launch starts here}}
  tile.kernel (%bx) in (%n) threads(64) {
    %c0 = arith.constant 0 : i32
    %line = tile.alloc : memref<4xi32, #tile.scope<shared>>
    %row = tile.slice %A[%bx, %c0] dims [1] : memref<?x4xi32> to !tile.slice<4xi32>
    tile.copy %row to %line : !tile.slice<4xi32> to memref<4xi32, #tile.scope<shared>>
    // expected-error @below {{blocks (bx=0) and (bx=1) of this launch store different values in the same element of X}}
    tile.copy %line to %X : memref<4xi32, #tile.scope<shared>> to memref<4xi32>
  }
  return
}
