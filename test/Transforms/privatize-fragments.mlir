// RUN: tile-opt %s --tile-privatize-fragments | FileCheck %s

!one = memref<1xi32, #tile.scope<fragment>>

// CHECK-LABEL: @each_threads_own
// CHECK-COUNT-2: tile.alloc : memref<1xi32, #local>
func.func @each_threads_own(%Y: memref<32xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %thread = tile.thread_id 0
    %first = tile.alloc : !one
    %second = tile.alloc : !one
    tile.store %thread, %first[%zero] : !one
    %x = tile.load %first[%zero] : !one
    tile.store %x, %second[%zero] : !one
    %y = tile.load %second[%zero] : !one
    tile.store %y, %Y[%thread] : memref<32xi32>
  }
  return
}

// CHECK-LABEL: @one_thread_writes_for_all
// CHECK: tile.alloc : memref<1xi32, #fragment>
func.func @one_thread_writes_for_all(%Y: memref<32xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %thread = tile.thread_id 0
    %tile = tile.alloc : !one
    %is_first = arith.cmpi eq, %thread, %zero : i32
    scf.if %is_first {
      tile.store %thread, %tile[%zero] : !one
    }
    %x = tile.load %tile[%zero] : !one
    tile.store %x, %Y[%thread] : memref<32xi32>
  }
  return
}

// CHECK-LABEL: @used_by_a_tile_operation
// CHECK: tile.alloc : memref<1xi32, #fragment>
func.func @used_by_a_tile_operation(%Y: memref<1xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %thread = tile.thread_id 0
    %tile = tile.alloc : !one
    tile.store %thread, %tile[%zero] : !one
    tile.copy %tile to %Y : !one to memref<1xi32>
  }
  return
}

// CHECK-LABEL: @scratch_of_each_iteration
// CHECK: tile.parallel
// CHECK-NEXT: %[[OWN:.*]] = tile.alloc : memref<1xi32, #local>
// CHECK-NEXT: tile.store %{{.*}}, %[[OWN]]
// CHECK-NEXT: tile.load %[[OWN]]
func.func @scratch_of_each_iteration(%Y: memref<32xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %scratch = tile.alloc : !one
    tile.parallel (%i) in (32) {
      tile.store %i, %scratch[%zero] : !one
      %x = tile.load %scratch[%zero] : !one
      tile.store %x, %Y[%i] : memref<32xi32>
    }
  }
  return
}
