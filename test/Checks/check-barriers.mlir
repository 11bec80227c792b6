// RUN: tile-opt %s --tile-check-barriers --split-input-file --verify-diagnostics

func.func @half_of_the_block() {
  tile.kernel (%bx) in (1) threads(64) {
    %limit = arith.constant 32 : i32
    %tx = tile.thread_id 0
    %is_early = arith.cmpi slt, %tx, %limit : i32
    scf.if %is_early {
      // expected-error @below {{this barrier waits for all 64 threads of the block, but thread 32 never reaches it}}
      tile.barrier
    }
  }
  return
}

// -----

func.func @too_few_threads() {
  tile.kernel (%bx) in (1) threads(64) {
    %limit = arith.constant 32 : i32
    %tx = tile.thread_id 0
    %is_early = arith.cmpi slt, %tx, %limit : i32
    scf.if %is_early {
      // expected-error @below {{this barrier waits for 64 threads, but only 32 ever reach it}}
      tile.barrier id(1) threads(64)
    }
  }
  return
}

// -----

func.func @as_many_as_it_asks_for() {
  tile.kernel (%bx) in (1) threads(64) {
    %limit = arith.constant 32 : i32
    %tx = tile.thread_id 0
    %is_early = arith.cmpi slt, %tx, %limit : i32
    scf.if %is_early {
      tile.barrier id(1) threads(32)
      tile.barrier warp
    }
  }
  return
}

// -----

func.func @limit_from_the_caller(%limit: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %tx = tile.thread_id 0
    %is_early = arith.cmpi slt, %tx, %limit : i32
    scf.if %is_early {
      tile.barrier
    }
  }
  return
}

// -----

func.func @part_of_a_partition() {
  %c96 = arith.constant 96 : i32
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    tile.partition warps(2 to 4) {
      tile.barrier
      %is_low = arith.cmpi slt, %t, %c96 : i32
      scf.if %is_low {
        // expected-error @below {{waits for all 64 threads of the partition, but thread 96 never reaches it}}
        tile.barrier
      }
    }
  }
  return
}
