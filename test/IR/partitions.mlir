// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s
// RUN: tile-opt %s --split-input-file --verify-diagnostics --sccp | FileCheck %s --check-prefix=SCCP

// CHECK-LABEL: @partition
// CHECK: tile.partition warps(1 to 4) role("consumer") {
// CHECK-NEXT: tile.partition warps(3 to 4) {
// CHECK-NOT: tile.yield
// SCCP-LABEL: @partition
// SCCP: %[[FOUR:.*]] = arith.constant 4
// SCCP: tile.store %[[FOUR]]
func.func @partition(%X: memref<i32>) {
  %c2 = arith.constant 2 : i32
  tile.kernel (%b) in (1) threads(100) {
    tile.partition warps(1 to 4) role("consumer") {
      tile.partition warps(3 to 4) {
        %four = arith.addi %c2, %c2 : i32
        tile.store %four, %X[] : memref<i32>
      }
    }
  }
  return
}

// -----

// CHECK-LABEL: @coroutines
// CHECK: tile_machine.coroutines 4 {
// CHECK: tile_machine.suspend %{{.*}} : memref<i32, #shared>
// CHECK: tile_machine.suspend %{{.*}} for_blocks reason("for a flag") : memref<i32, #shared>
func.func @coroutines() {
  tile.kernel (%b) in (1) threads(32) {
    %progress = tile.alloc : memref<i32, #tile.scope<shared>>
    tile_machine.coroutines 4 {
    ^body(%group: i32):
      tile_machine.suspend %progress : memref<i32, #tile.scope<shared>>
      tile_machine.suspend %progress for_blocks reason("for a flag") : memref<i32, #tile.scope<shared>>
    }
  }
  return
}

// -----

func.func @past_the_block() {
  tile.kernel (%b) in (1) threads(100) {
    // expected-error @below {{expects a range within the block's warps, 0 to 4, but got 2 to 5}}
    tile.partition warps(2 to 5) {
    }
  }
  return
}

// -----

func.func @outside_its_parent() {
  tile.kernel (%b) in (1) threads(128) {
    tile.partition warps(2 to 4) {
      // expected-error @below {{expects a range within the enclosing partition's warps, 2 to 4, but got 0 to 1}}
      tile.partition warps(0 to 1) {
      }
    }
  }
  return
}

// -----

func.func @in_a_parallel_loop() {
  tile.kernel (%b) in (1) threads(128) {
    tile.parallel (%i) in (4) {
      // expected-error @below {{cannot be inside a 'tile.parallel'}}
      tile.partition warps(0 to 1) {
      }
    }
  }
  return
}

// -----

func.func @no_number() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects one i32 argument}}
    tile_machine.coroutines 2 {
    ^body(%group: i64):
    }
  }
  return
}

// -----

func.func @nested_coroutines() {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (4) {
      // expected-error @below {{must stand directly in a 'tile.kernel'}}
      tile_machine.coroutines 2 {
      ^body(%group: i32):
      }
    }
  }
  return
}

// -----

func.func @flag_in_a_tensor(%progress: memref<i32>) {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects a tile that is allocated directly in its kernel}}
    tile_machine.suspend %progress : memref<i32>
  }
  return
}
