// RUN: tile-opt %s --tile-gpu-lower-rings --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @three_stages
// CHECK: %[[S:.*]] = tile.alloc
// CHECK-NOT: tile_machine.ring
// CHECK: scf.for %[[FILLED:.*]] = %c0{{.*}} to %c2
// CHECK:   scf.if
// CHECK-NEXT: %[[TRIP:.*]] = arith.addi %arg1, %[[FILLED]]
// CHECK:     tile_machine.copy_element %arg0[%[[TRIP]], %{{.*}}] to %[[S]][%[[FILLED]], %{{.*}}] async
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: tile_nvidia.async_commit
// CHECK: scf.for %[[K:.*]] = %arg1 to %arg2
// CHECK-NEXT: tile_nvidia.async_wait 1
// CHECK-NEXT: tile.barrier
// CHECK:   scf.if
// CHECK:     %[[AHEAD:.*]] = arith.addi %[[K]], %c2
// CHECK-NEXT: %[[COUNT:.*]] = arith.subi %[[AHEAD]], %arg1
// CHECK:     %[[FREE:.*]] = arith.remsi %[[COUNT]], %c3
// CHECK:     tile_machine.copy_element %arg0[%[[AHEAD]], %{{.*}}] to %[[S]][%[[FREE]], %{{.*}}] async
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: tile_nvidia.async_commit
// CHECK-NEXT: %[[DONE:.*]] = arith.subi %[[K]], %arg1
// CHECK:   %[[STAGE:.*]] = arith.remsi %[[DONE]], %c3
// CHECK-NEXT: tile.load %[[S]][%[[STAGE]],
// CHECK-NEXT: }
func.func @three_stages(%X: memref<9x128xf32>, %first: i32, %n: i32) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<3x128xf32, #tile.scope<shared>>
    %ring = tile_machine.ring %s : memref<3x128xf32, #tile.scope<shared>>
    scf.for %k = %first to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%free, %i]
            : memref<9x128xf32> to memref<3x128xf32, #tile.scope<shared>>
      }
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %y = tile.load %s[%stage, %n] : memref<3x128xf32, #tile.scope<shared>>
      tile_machine.ring_release %ring
    }
  }
  return
}

// -----

func.func @never_released(%X: memref<9x128xf32>, %first: i32, %n: i32) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<3x128xf32, #tile.scope<shared>>
    // expected-error @below {{expects one loop beside it, whose trips each acquire, commit, wait and release}}
    %ring = tile_machine.ring %s : memref<3x128xf32, #tile.scope<shared>>
    scf.for %k = %first to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%free, %i]
            : memref<9x128xf32> to memref<3x128xf32, #tile.scope<shared>>
      }
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %y = tile.load %s[%stage, %n] : memref<3x128xf32, #tile.scope<shared>>
    }
  }
  return
}

// -----

func.func @strided(%X: memref<9x128xf32>, %first: i32, %n: i32) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<3x128xf32, #tile.scope<shared>>
    // expected-error @below {{expects a loop with a signed i32 or i64 counter and a step of one}}
    %ring = tile_machine.ring %s : memref<3x128xf32, #tile.scope<shared>>
    scf.for %k = %first to %n step %n : i32 {
      %free = tile_machine.ring_acquire %ring
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%free, %i]
            : memref<9x128xf32> to memref<3x128xf32, #tile.scope<shared>>
      }
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %y = tile.load %s[%stage, %n] : memref<3x128xf32, #tile.scope<shared>>
      tile_machine.ring_release %ring
    }
  }
  return
}

// -----

func.func @takes_from_its_trip(%X: memref<9x128xf32>, %first: i32, %n: i32) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<3x128xf32, #tile.scope<shared>>
    // expected-error @below {{expects a producer that shares only the counter}}
    %ring = tile_machine.ring %s : memref<3x128xf32, #tile.scope<shared>>
    scf.for %k = %first to %n step %one : i32 {
      %row = arith.addi %k, %one : i32
      %free = tile_machine.ring_acquire %ring
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%row, %i] to %s[%free, %i]
            : memref<9x128xf32> to memref<3x128xf32, #tile.scope<shared>>
      }
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %y = tile.load %s[%stage, %n] : memref<3x128xf32, #tile.scope<shared>>
      tile_machine.ring_release %ring
    }
  }
  return
}

// -----

func.func @gives_to_its_trip(%X: memref<9x128xf32>, %first: i32, %n: i32) {
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : memref<3x128xf32, #tile.scope<shared>>
    // expected-error @below {{expects a producer that shares only the counter}}
    %ring = tile_machine.ring %s : memref<3x128xf32, #tile.scope<shared>>
    scf.for %k = %first to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%free, %i]
            : memref<9x128xf32> to memref<3x128xf32, #tile.scope<shared>>
      }
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %y = tile.load %s[%free, %n] : memref<3x128xf32, #tile.scope<shared>>
      tile_machine.ring_release %ring
    }
  }
  return
}
