// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-plan-pipelines | FileCheck %s

!row = memref<128xf32, #tile.scope<shared>>
!tensor = memref<9x128xf32>

// CHECK-LABEL: @three_stages
// CHECK: %[[S:.*]] = tile.alloc : memref<3x128xf32, #shared>
// CHECK-NEXT: %[[RING:.*]] = tile_machine.ring %[[S]] :
// CHECK: scf.for %[[K:.*]] =
// CHECK-NEXT: %[[FREE:.*]] = tile_machine.ring_acquire %[[RING]]
// CHECK-NEXT: tile.parallel (%[[I:.*]]) in
// CHECK-NEXT: tile_machine.copy_element %arg0[%[[K]], %[[I]]] to %[[S]][%[[FREE]], %[[I]]] :
// CHECK-NEXT: }
// CHECK-NEXT: tile_machine.ring_commit %[[RING]]
// CHECK-NEXT: %[[STAGE:.*]] = tile_machine.ring_wait %[[RING]]
// CHECK-NEXT: tile.load %[[S]][%[[STAGE]],
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile_machine.ring_release %[[RING]]
func.func @three_stages(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%i] : !tensor to !row
      }
      %y = tile.load %s[%n] : !row
      tile.store %y, %Y[%k, %n] : !tensor
    }
  }
  return
}

// The producer computes the condition for itself.
// CHECK-LABEL: @conditional_copy
// CHECK: tile_machine.ring_acquire
// CHECK-NEXT: %[[IS_LATER:.*]] = arith.cmpi sgt
// CHECK-NEXT: scf.if %[[IS_LATER]]
// CHECK-NEXT: tile.parallel
// CHECK: tile_machine.ring_wait
// CHECK-NEXT: arith.cmpi sgt
// CHECK-NOT: copy_element
// CHECK: tile_machine.ring_release
func.func @conditional_copy(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %is_later = arith.cmpi sgt, %k, %zero : i32
      scf.if %is_later {
        %s = tile.alloc : !row
        tile.parallel (%i) in (128) {
          tile_machine.copy_element %X[%k, %i] to %s[%i] : !tensor to !row
        }
        %y = tile.load %s[%n] : !row
        tile.store %y, %Y[%k, %n] : !tensor
      }
    }
  }
  return
}

// CHECK-LABEL: @one_stage_becomes_two
// CHECK: tile_machine.ring %{{.*}} : memref<2x64x128xf32, #shared>
func.func @one_stage_becomes_two(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(1) : i32 {
      %s = tile.alloc : memref<64x128xf32, #tile.scope<shared>>
      tile.parallel (%i, %j) in (64, 128) {
        tile_machine.copy_element %X[%k, %j] to %s[%i, %j] : !tensor to memref<64x128xf32, #tile.scope<shared>>
      }
    }
  }
  return
}

// An SM of sm_80 holds three such blocks, and would hold one with two stages.
// CHECK-LABEL: @one_stage_keeps_an_sm_shared
// CHECK-NOT: tile_machine.ring
// CHECK: scf.for
// CHECK-NOT: tile_machine.ring
// CHECK: return
func.func @one_stage_keeps_an_sm_shared(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(1) : i32 {
      %s = tile.alloc : memref<96x128xf32, #tile.scope<shared>>
      tile.parallel (%i, %j) in (96, 128) {
        tile_machine.copy_element %X[%k, %j] to %s[%i, %j] : !tensor to memref<96x128xf32, #tile.scope<shared>>
      }
    }
  }
  return
}

// CHECK-LABEL: @stages_that_fit
// CHECK: tile_machine.ring %{{.*}} : memref<3x96x128xf32, #shared>
func.func @stages_that_fit(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(8) : i32 {
      %s = tile.alloc : memref<96x128xf32, #tile.scope<shared>>
      tile.parallel (%i, %j) in (96, 128) {
        tile_machine.copy_element %X[%k, %j] to %s[%i, %j] : !tensor to memref<96x128xf32, #tile.scope<shared>>
      }
    }
  }
  return
}

// CHECK-LABEL: @source_is_written
// CHECK-NOT: tile_machine.ring
// CHECK: scf.for
// CHECK-NOT: tile_machine.ring
// CHECK: return
func.func @source_is_written(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%i] : !tensor to !row
      }
      %y = tile.load %s[%n] : !row
      tile.store %y, %X[%k, %n] : !tensor
    }
  }
  return
}

// CHECK-LABEL: @tile_outlives_a_trip
// CHECK-NOT: tile_machine.ring
// CHECK: scf.for
// CHECK-NOT: tile_machine.ring
// CHECK: return
func.func @tile_outlives_a_trip(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !row
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%i] : !tensor to !row
      }
      %y = tile.load %s[%n] : !row
      tile.store %y, %Y[%k, %n] : !tensor
    }
  }
  return
}

// CHECK-LABEL: @tile_is_read_first
// CHECK-NOT: tile_machine.ring
// CHECK: scf.for
// CHECK-NOT: tile_machine.ring
// CHECK: return
func.func @tile_is_read_first(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      %y = tile.load %s[%n] : !row
      tile.store %y, %Y[%k, %n] : !tensor
      tile.parallel (%i) in (128) {
        tile_machine.copy_element %X[%k, %i] to %s[%i] : !tensor to !row
      }
    }
  }
  return
}

// CHECK-LABEL: @element_is_written_twice
// CHECK-NOT: tile_machine.ring
// CHECK: scf.for
// CHECK-NOT: tile_machine.ring
// CHECK: return
func.func @element_is_written_twice(%X: !tensor, %Y: !tensor, %n: i32, %fill: f32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %s = tile.alloc : !row
      tile.parallel (%i) in (128) {
        tile.store %fill, %s[%i] : !row
        tile_machine.copy_element %X[%k, %i] to %s[%i] : !tensor to !row
      }
      %y = tile.load %s[%n] : !row
      tile.store %y, %Y[%k, %n] : !tensor
    }
  }
  return
}
