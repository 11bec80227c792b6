// RUN: tile-opt %s --tile-gpu-converge | FileCheck %s

// CHECK-LABEL: @partition_stays
// CHECK-NOT: tile_machine.barrier_vote
// CHECK: tile.partition warps(0 to 3) {
// CHECK-NEXT: tile.barrier
func.func @partition_stays() {
  tile.kernel (%b) in (1) threads(128) {
    tile.partition warps(0 to 3) {
      tile.barrier
    }
  }
  return
}

// CHECK-LABEL: @branch
// CHECK: %[[MINE:.*]] = arith.cmpi
// CHECK: %[[ANY:.*]] = tile_machine.barrier_vote %[[MINE]]
// CHECK: scf.if %[[ANY]] {
// CHECK-NEXT: scf.if %[[MINE]] {
// CHECK-NEXT:   tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.barrier{{$}}
func.func @branch(%X: memref<128xi32>, %limit: i32) {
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

// CHECK-LABEL: @counted_barrier_is_the_authors
// CHECK-NOT: tile_machine.barrier_vote
// CHECK: return
func.func @counted_barrier_is_the_authors(%limit: i32) {
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    %mine = arith.cmpi slt, %t, %limit : i32
    scf.if %mine {
      tile.barrier id(1) threads(64)
    }
  }
  return
}

// CHECK-LABEL: @partition_in_a_branch
// CHECK: %[[MINE:.*]] = arith.cmpi
// CHECK: tile_machine.barrier_vote %[[MINE]]
// CHECK: tile.partition warps(2 to 4) {
// CHECK-NEXT: %[[ANY:.*]] = tile_machine.barrier_vote %[[MINE]]
// CHECK-NEXT: scf.if %[[ANY]] {
// CHECK-NEXT: tile.parallel
func.func @partition_in_a_branch(%X: memref<128xi32>, %limit: i32) {
  tile.kernel (%b) in (1) threads(128) {
    %t = tile.thread_id 0
    %mine = arith.cmpi slt, %t, %limit : i32
    scf.if %mine {
      tile.partition warps(2 to 4) {
        tile.parallel (%i) in (128) {
          tile.store %i, %X[%i] : memref<128xi32>
        }
      }
    }
  }
  return
}

// CHECK-LABEL: @loop_that_carries_a_value
// CHECK: scf.while : () -> () {
// CHECK: %[[ANY:.*]] = tile_machine.barrier_vote
// CHECK-NEXT: scf.condition(%[[ANY]])
// CHECK: tile.barrier
func.func @loop_that_carries_a_value() {
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %t = tile.thread_id 0
    %last = scf.while (%x = %t) : (i32) -> i32 {
      %more = arith.cmpi sgt, %x, %c1 : i32
      scf.condition(%more) %x : i32
    } do {
    ^body(%x: i32):
      tile.barrier
      %half = arith.shrsi %x, %c1 : i32
      scf.yield %half : i32
    }
  }
  return
}
