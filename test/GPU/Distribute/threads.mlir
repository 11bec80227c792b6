// RUN: tile-opt %s --tile-gpu-join-loops --tile-gpu-converge --tile-gpu-name-barriers | FileCheck %s

// CHECK-LABEL: @partition
// CHECK-NOT: tile_machine.barrier_vote
// CHECK: scf.if
// CHECK-NEXT: tile.barrier id(1) threads(96)
// CHECK-NEXT: } else {
// CHECK-NEXT: tile.barrier warp
func.func @partition() {
  %limit = arith.constant 96 : i32
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    %mine = arith.cmpi slt, %t, %limit : i32
    scf.if %mine {
      tile.barrier
    } else {
      tile.barrier
    }
  }
  return
}

// CHECK-LABEL: @authors_ids
// CHECK: tile.barrier id(1) threads(128)
// CHECK: tile.barrier id(2) threads(64)
// CHECK: tile.barrier id(4) threads(64)
// CHECK: tile.barrier id(3) threads(128)
func.func @authors_ids() {
  %limit = arith.constant 64 : i32
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    %mine = arith.cmpi slt, %t, %limit : i32
    tile.barrier id(1) threads(128)
    scf.if %mine {
      tile.barrier
    } else {
      tile.barrier
    }
    tile.barrier id(3) threads(128)
  }
  return
}

// CHECK-LABEL: @unknown_threads
// CHECK: %[[MINE:.*]] = arith.cmpi
// CHECK: %[[ANY:.*]] = tile_machine.barrier_vote %[[MINE]]
// CHECK: scf.if %[[ANY]] {
// CHECK-NEXT: scf.if %[[MINE]] {
// CHECK-NEXT:   tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.barrier{{$}}
func.func @unknown_threads(%X: memref<128xi32>, %limit: i32) {
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    %mine = arith.cmpi slt, %t, %limit : i32
    scf.if %mine {
      tile.store %t, %X[%t] : memref<128xi32>
      tile.barrier
    }
  }
  return
}

// CHECK-LABEL: @nest
// CHECK: tile.parallel ({{.*}}) in (4, 64)
// CHECK-NOT: tile.parallel
func.func @nest(%X: memref<4xi32>, %Y: memref<4x64xi32>) {
  tile.kernel (%b) in (1) threads(128) {
    tile.parallel (%i) in (4) {
      %x = tile.load %X[%i] : memref<4xi32>
      tile.parallel (%j) in (64) {
        tile.store %x, %Y[%i, %j] : memref<4x64xi32>
      }
    }
  }
  return
}
