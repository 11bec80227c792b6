// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-allocate-shared --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s

!small = memref<3xf32, #tile.scope<shared>>
!large = memref<100xf32, #tile.scope<shared>>

// The largest goes first, and a large tile starts at a multiple of 128 bytes.
// CHECK-LABEL: @alive_together
// CHECK: tile.alloc offset(400) : memref<3xf32
// CHECK: tile.alloc offset(0) : memref<100xf32
// CHECK: tile.alloc offset(512) : memref<100xf32
func.func @alive_together(%x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !small
    %t = tile.alloc : !large
    %u = tile.alloc : !large
    tile.fill %s, %x : !small
    tile.copy %t to %u : !large to !large
    tile.fill %s, %x : !small
  }
  return
}

// CHECK-LABEL: @one_after_the_other
// CHECK-COUNT-2: tile.alloc offset(0)
func.func @one_after_the_other(%x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %t = tile.alloc : !large
    %u = tile.alloc : !large
    tile.fill %t, %x : !large
    tile.fill %u, %x : !large
  }
  return
}

// Sharing their bytes would cost a barrier in each trip.
// CHECK-LABEL: @in_one_loop
// CHECK: tile.alloc offset(0)
// CHECK: tile.alloc offset(512)
func.func @in_one_loop(%x: f32, %n: i32) {
  tile.kernel (%b) in (1) threads(32) {
    scf.for %k = %b to %n step %n : i32 {
      %t = tile.alloc : !large
      %u = tile.alloc : !large
      tile.fill %t, %x : !large
      tile.fill %u, %x : !large
    }
  }
  return
}

// -----

!huge = memref<25000xf32, #tile.scope<shared>>

// CHECK-LABEL: @in_one_loop_with_no_room
// CHECK-COUNT-2: tile.alloc offset(0)
func.func @in_one_loop_with_no_room(%x: f32, %n: i32) {
  tile.kernel (%b) in (1) threads(32) {
    scf.for %k = %b to %n step %n : i32 {
      %t = tile.alloc : !huge
      %u = tile.alloc : !huge
      tile.fill %t, %x : !huge
      tile.fill %u, %x : !huge
    }
  }
  return
}

// -----

func.func @too_large(%x: f32) {
  // expected-error @below {{this kernel needs 200000 bytes of shared memory, but a block on sm_80 can have 166912}}
  tile.kernel (%b) in (1) threads(32) {
    // expected-note @below {{(50000 float32) takes 200000 bytes}}
    %t = tile.alloc : memref<50000xf32, #tile.scope<shared>>
    tile.fill %t, %x : memref<50000xf32, #tile.scope<shared>>
  }
  return
}
