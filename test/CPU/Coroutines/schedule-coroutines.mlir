// RUN: tile-opt %s --tile-cpu-schedule-coroutines --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=tile_machine.coroutines

!flag = memref<i32, #tile.scope<shared>>

// The value that was loaded is saved for each group; the index is computed again.
// CHECK-LABEL: @cut
// CHECK: %[[SAVED:.*]] = tile.alloc : memref<2xf32, #shared>
// CHECK: %[[STATES:.*]] = tile.alloc : memref<2xi32, #shared>
// CHECK: scf.for %[[GROUP:.*]] = %
// CHECK: tile.load %[[STATES]][%[[GROUP]]]
// CHECK: %[[X:.*]] = tile.load %{{.*}} : memref<4xf32>
// CHECK-NEXT: tile.store %[[X]], %[[SAVED]][%[[GROUP]]]
// CHECK: %[[SUSPENDED:.*]] = arith.constant -2
// CHECK-NEXT: scf.yield %[[SUSPENDED]]
// CHECK: %[[AGAIN:.*]] = tile.load %[[SAVED]][%[[GROUP]]]
// CHECK: %[[AT:.*]] = arith.addi %[[GROUP]], %[[GROUP]]
// CHECK: tile.store %[[AGAIN]], %{{.*}}[%[[AT]]]
// CHECK: tile.store %{{.*}}, %[[STATES]][%[[GROUP]]]
// CHECK: tile.assert %{{.*}}, "k.py:7: deadlock: this line waits for a turn, and no thread of its block can go on"
func.func @cut(%X: memref<4xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    %progress = tile.alloc : !flag
    tile_machine.coroutines 2 {
    ^body(%group: i32):
      %at = arith.addi %group, %group : i32
      %x = tile.load %X[%group] : memref<4xf32>
      tile_machine.suspend %progress reason("for a turn") : !flag loc("k.py":7:1)
      tile.store %x, %X[%at] : memref<4xf32>
    }
  }
  return
}

// -----

!flag = memref<i32, #tile.scope<shared>>

// CHECK-LABEL: @wait_for_another_block
// CHECK: scf.for
// CHECK-NOT: tile_machine.suspend
// CHECK: scf.condition
// CHECK: scf.condition
// CHECK: tile_machine.suspend %{{.*}} for_blocks
func.func @wait_for_another_block() {
  tile.kernel (%b) in (2) threads(32) {
    %progress = tile.alloc : !flag
    tile_machine.coroutines 2 {
    ^body(%group: i32):
      tile_machine.suspend %progress for_blocks : !flag
    }
  }
  return
}

// -----

func.func @threads_are_not_lowered() {
  tile.kernel (%b) in (1) threads(32) {
    tile_machine.coroutines 2 {
    ^body(%group: i32):
      // expected-error @below {{cannot be in a coroutine that is ready to schedule}}
      tile.barrier
    }
  }
  return
}

// -----

!flag = memref<i32, #tile.scope<shared>>

func.func @in_a_parallel_loop() {
  tile.kernel (%b) in (1) threads(32) {
    %progress = tile.alloc : !flag
    tile_machine.coroutines 2 {
    ^body(%group: i32):
      tile.parallel (%i) in (4) {
        // expected-error @below {{cannot be resumed inside 'tile.parallel'}}
        tile_machine.suspend %progress : !flag
      }
    }
  }
  return
}

// -----

!flag = memref<i32, #tile.scope<shared>>

func.func @two_flags() {
  tile.kernel (%b) in (1) threads(32) {
    %first = tile.alloc : !flag
    %second = tile.alloc : !flag
    tile_machine.coroutines 2 {
    ^body(%group: i32):
      tile_machine.suspend %first : !flag
      // expected-error @below {{must share its flag with the others}}
      tile_machine.suspend %second : !flag
    }
  }
  return
}

// -----

!flag = memref<i32, #tile.scope<shared>>

func.func @value_that_no_tile_holds() {
  tile.kernel (%b) in (1) threads(32) {
    %progress = tile.alloc : !flag
    tile_machine.coroutines 2 {
    ^body(%group: i32):
      // expected-error @below {{gives a value that cannot be kept across a suspension}}
      %array = memref.alloca() : memref<4xf32>
      tile_machine.suspend %progress : !flag
    }
  }
  return
}
