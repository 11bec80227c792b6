// RUN: tile-opt %s --tile-print-signals -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// CHECK-LABEL: a kernel of @cut_where_barriers_complete:
// CHECK-NEXT: a handoff from tile.partition a to tile.partition b
// CHECK-NEXT: a handoff from tile.partition c to tile.partition e
// CHECK-NEXT: warps run apart
func.func @cut_where_barriers_complete() {
  tile.kernel (%bx) in (1) threads(64) {
    tile.partition warps(0 to 1) { tile.barrier id(1) threads(64) } loc("a")
    tile.partition warps(1 to 2) { tile.barrier id(1) threads(64) } loc("b")
    tile.barrier id(1) threads(64)
    tile.partition warps(0 to 1) {
      tile.barrier id(1) threads(64)
      tile.barrier id(1) threads(64)
    } loc("c")
    tile.partition warps(1 to 2) { tile.barrier id(1) threads(64) } loc("d")
    tile.partition warps(1 to 2) { tile.barrier id(1) threads(64) } loc("e")
  }
  return
}

// One warp misses the first trip, so no trip is complete by itself.
// CHECK-LABEL: a kernel of @skewed_trips:
// CHECK-NEXT: a handoff from scf.for trips to scf.for trips
func.func @skewed_trips(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    scf.for %k = %c0 to %n step %c1 : i32 {
      %is_later = arith.cmpi sgt, %k, %c0 : i32
      tile.partition warps(0 to 1) { tile.barrier id(1) threads(64) }
      tile.partition warps(1 to 2) {
        scf.if %is_later { tile.barrier id(1) threads(64) }
      }
    } loc("trips")
  }
  return
}

// CHECK-LABEL: a kernel of @turns:
// CHECK-NEXT: a contended handoff from scf.while wait to tile.atomic signal
// CHECK-NEXT: lanes run apart
func.func @turns(%Turn: memref<i32>) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %t = tile.thread_id 0
    scf.while : () -> () {
      %turn = tile.atomic or %c0, %Turn[] order(acquire) : memref<i32>
      %is_others = arith.cmpi ne, %turn, %t : i32
      scf.condition(%is_others)
    } do {
      scf.yield
    } loc("wait")
    %old = tile.atomic add %t, %Turn[] order(release) : memref<i32> loc("signal")
  }
  return
}

// The same threads wait and signal, so the flag is for other blocks.
// CHECK-LABEL: a kernel of @blocks:
// CHECK-NEXT: all threads run in lockstep
func.func @blocks(%Turn: memref<i32>) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%bx) in (4) threads(64) {
    scf.while : () -> () {
      %turn = tile.atomic or %c0, %Turn[] order(acquire) : memref<i32>
      %is_others = arith.cmpi ne, %turn, %bx : i32
      scf.condition(%is_others)
    } do {
      scf.yield
    }
    %old = tile.atomic add %bx, %Turn[] order(release) : memref<i32>
  }
  return
}
