// RUN: tile-opt %s --tile-gpu-join-loops | FileCheck %s

!matrix = memref<4x64xi32>

// CHECK-LABEL: func @outer_body_only_reads
// CHECK: tile.parallel (%[[I:.*]], %[[J:.*]]) in (4, 64) {
// CHECK-NEXT: %[[X:.*]] = tile.load %arg0[%[[I]]]
// CHECK-NEXT: tile.store %[[X]], %arg1[%[[I]], %[[J]]]
func.func @outer_body_only_reads(%X: memref<4xi32>, %Y: !matrix) {
  tile.kernel (%bx) in (1) threads(128) {
    tile.parallel (%i) in (4) {
      %x = tile.load %X[%i] : memref<4xi32>
      tile.parallel (%j) in (64) {
        tile.store %x, %Y[%i, %j] : !matrix
      }
    }
  }
  return
}

// A tile that an iteration allocates is its own.
// CHECK-LABEL: func @outer_body_writes
// CHECK: tile.parallel (%{{[^,]*}}) in (4) {
// CHECK: tile.alloc : memref<1xi32, #local>
// CHECK: scf.for %{{.*}} to %c64_i32
func.func @outer_body_writes(%X: memref<4xi32>, %Y: !matrix) {
  tile.kernel (%bx) in (1) threads(128) {
    tile.parallel (%i) in (4) {
      %own = tile.alloc : memref<1xi32, #tile.scope<fragment>>
      tile.store %i, %own[%bx] : memref<1xi32, #tile.scope<fragment>>
      tile.store %i, %X[%i] : memref<4xi32>
      tile.parallel (%j) in (64) {
        tile.store %j, %Y[%i, %j] : !matrix
      }
    }
  }
  return
}

// The trips of the second serial loop store to one element.
// CHECK-LABEL: func @short_serial_loops
// CHECK: tile.parallel (%{{.*}}, %{{.*}}) in (4, 8) {
// CHECK: tile.parallel (%{{[^,]*}}) in (4) {
// CHECK-NEXT: scf.for
func.func @short_serial_loops(%X: memref<4xi32>, %Y: !matrix) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  tile.kernel (%bx) in (1) threads(128) {
    tile.parallel (%i) in (4) {
      scf.for %v = %c0 to %c8 step %c1 : i32 {
        tile.store %v, %Y[%i, %v] : !matrix
      }
    }
    tile.parallel (%i) in (4) {
      scf.for %v = %c0 to %c8 step %c1 : i32 {
        tile.store %v, %X[%i] : memref<4xi32>
      }
    }
  }
  return
}
