// RUN: tile-opt %s --tile-cpu-form-coroutines --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @handoff
// CHECK: tile.kernel {{.*}} threads(64) {
// CHECK: %[[PASSED:.*]] = tile.alloc : memref<8xi32, #shared>
// CHECK: tile_machine.coroutines 3 {
// CHECK-NEXT: (%[[GROUP:.*]]: i32)
// CHECK: %[[FIRST:.*]] = arith.muli %[[GROUP]]
// CHECK: %[[IS_PRODUCER:.*]] = arith.cmpi slt, %[[FIRST]]
// CHECK: scf.if %[[IS_PRODUCER]] {
// CHECK: %[[IS_LEADER:.*]] = arith.cmpi eq, %[[FIRST]]
// CHECK: scf.if %[[IS_LEADER]] {
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: tile.store %{{.*}}, %[[PASSED]]
// CHECK: %[[PHASE:.*]] = tile.load %[[PHASES:.*]][
// CHECK: scf.while
// CHECK-NEXT: %[[NOW:.*]] = tile.load %[[PHASES]]
// CHECK-NEXT: arith.cmpi eq, %[[NOW]], %[[PHASE]]
// CHECK: tile_machine.suspend %{{.*}} reason("for 192 threads at barrier 1")
// CHECK: arith.cmpi sge, %[[FIRST]]
// CHECK: tile_machine.suspend
func.func @handoff() {
  tile.kernel (%b) in (1) threads(192) {
    %passed = tile.alloc : memref<8xi32, #tile.scope<shared>>
    tile.partition warps(0 to 4) {
      tile.parallel (%i) in (8) {
        tile.store %i, %passed[%i] : memref<8xi32, #tile.scope<shared>>
      }
      tile.barrier id(1) threads(192)
    }
    tile.partition warps(4 to 6) {
      tile.barrier id(1) threads(192)
    }
  }
  return
}

// -----

// CHECK-LABEL: @partitions_that_keep_to_themselves
// CHECK: threads(128)
// CHECK-NOT: tile_machine
// CHECK: return
func.func @partitions_that_keep_to_themselves() {
  tile.kernel (%b) in (1) threads(128) {
    tile.partition warps(0 to 2) {
      tile.barrier id(1) threads(64)
    }
    tile.partition warps(2 to 4) {
      tile.barrier id(1) threads(64)
    }
  }
  return
}

// -----

// CHECK-LABEL: @halves_of_a_warp
// CHECK: threads(1) {
// CHECK: tile_machine.coroutines 32 {
func.func @halves_of_a_warp() {
  %c16 = arith.constant 16 : i32
  tile.kernel (%b) in (1) threads(32) {
    %t = tile.thread_id 0
    %is_low = arith.cmpi slt, %t, %c16 : i32
    scf.if %is_low {
      tile.barrier id(1) threads(32)
    } else {
      tile.barrier id(1) threads(32)
    }
  }
  return
}

// -----

func.func @unknown_way_to_wait(%found: i1) {
  tile.kernel (%b) in (1) threads(64) {
    // expected-error @below {{cannot run on a CPU in a block whose threads signal each other}}
    %any = tile_machine.barrier_vote %found id(1) threads(64)
  }
  return
}
