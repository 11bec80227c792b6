// RUN: tile-opt %s --tile-cpu-lower-threads --split-input-file --verify-diagnostics

func.func @only_one_branch_loops(%n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %c32 = arith.constant 32 : i32
    %tx = tile.thread_id 0
    %is_first = arith.cmpi slt, %tx, %c32 : i32
    scf.if %is_first {
      // expected-error @below {{threads that meet at a barrier from different branches must pass their barriers unconditionally}}
      tile.barrier id(1) threads(64)
    } else {
      scf.for %k = %bx to %n step %c32 : i32 {
        tile.barrier id(1) threads(64)
      }
    }
  }
  return
}

// -----

func.func @value_carried_around_a_barrier(%go: i1) {
  tile.kernel (%bx) in (1) threads(64) {
    %tx = tile.thread_id 0
    // expected-error @below {{cannot carry values around a barrier or a collective op}}
    %last = scf.while (%x = %tx) : (i32) -> i32 {
      scf.condition(%go) %x : i32
    } do {
    ^body(%x: i32):
      tile.barrier
      scf.yield %x : i32
    }
  }
  return
}
