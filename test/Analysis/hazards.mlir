// RUN: tile-opt %s --tile-set-target=target=cuda --tile-print-hazards -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --match-full-lines

!ring = memref<128xi32, #tile.scope<shared>>

// CHECK-LABEL: a kernel of @threads:
// CHECK-NEXT: tile.store put, then tile.load own: no hazard
// CHECK-NEXT: tile.store put, then tile.load neighbour: a hazard
// CHECK-NEXT: tile.store put, then tile.load beyond: no hazard
func.func @threads() {
  %c1 = arith.constant 1 : i32
  %c64 = arith.constant 64 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %ring = tile.alloc : !ring
    %tx = tile.thread_id 0
    %next = arith.addi %tx, %c1 : i32
    %far = arith.addi %tx, %c64 : i32
    tile.store %tx, %ring[%tx] : !ring loc("put")
    %own = tile.load %ring[%tx] : !ring
    %neighbour = tile.load %ring[%next] : !ring
    %beyond = tile.load %ring[%far] : !ring
  }
  return
}

// Each thread keeps to one element within a trip, but takes another's in the next.
// CHECK-LABEL: a kernel of @trips:
// CHECK-NEXT: tile.load x, then tile.store put: no hazard
// CHECK-NEXT: tile.load x, then tile.store put in a later trip: a hazard
// CHECK-NEXT: tile.store put, then tile.load x in a later trip: a hazard
// CHECK-NEXT: tile.store put, then tile.store put in a later trip: a hazard
func.func @trips() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %ring = tile.alloc : !ring
    %tx = tile.thread_id 0
    scf.for %k = %c0 to %c8 step %c1 : i32 {
      %at = arith.addi %tx, %k : i32
      %x = tile.load %ring[%at] : !ring
      tile.store %x, %ring[%at] : !ring loc("put")
    }
  }
  return
}

// Two sums commute, but a sum and a maximum do not.
// CHECK-LABEL: a kernel of @contributions:
// CHECK-NEXT: tile.accumulate first, then tile.accumulate second: no hazard
// CHECK-NEXT: tile.accumulate first, then tile.accumulate peak: a hazard
func.func @contributions(%Total: memref<i32>) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (64) {
      tile.accumulate add %i, %Total[] : memref<i32> loc("first")
    }
    tile.parallel (%i) in (64) {
      tile.accumulate add %i, %Total[] : memref<i32> loc("second")
    }
    tile.parallel (%i) in (64) {
      tile.accumulate max %i, %Total[] : memref<i32> loc("peak")
    }
  }
  return
}
