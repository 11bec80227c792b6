// RUN: tile-opt %s --tile-cpu-lower-threads | FileCheck %s --implicit-check-not=tile.barrier --implicit-check-not=tile.thread_id

!ring = memref<64xf32, #tile.scope<shared>>

// The value that was loaded is saved; the index is computed again.
// CHECK-LABEL: func @split_at_a_barrier
// CHECK: %[[SAVED:.*]] = tile.alloc : memref<64xf32, #shared>
// CHECK: tile.parallel (%[[T:.*]]) in (64)
// CHECK: tile.store %{{.*}}, %[[SAVED]][%[[T]]]
// CHECK: tile.parallel (%[[T:.*]]) in (64)
// CHECK-DAG: tile.load %[[SAVED]][%[[T]]]
// CHECK-DAG: arith.xori %[[T]]
func.func @split_at_a_barrier(%X: memref<64xf32>) {
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %ring = tile.alloc : !ring
    %tx = tile.thread_id 0
    %other = arith.xori %tx, %c1 : i32
    %x = tile.load %X[%tx] : memref<64xf32>
    tile.store %x, %ring[%tx] : !ring
    tile.barrier
    %y = tile.load %ring[%other] : !ring
    %sum = arith.addf %x, %y : f32
    tile.store %sum, %X[%tx] : memref<64xf32>
  }
  return
}

// CHECK-LABEL: func @only_atomics_count_threads
// CHECK-NOT: tile.parallel
// CHECK: tile.store
// CHECK: tile.parallel (%{{.*}}) in (64)
// CHECK-NEXT: tile.atomic add
func.func @only_atomics_count_threads(%X: memref<4xi32>, %Count: memref<i32>) {
  tile.kernel (%bx) in (4) threads(64) {
    tile.store %bx, %X[%bx] : memref<4xi32>
    %old = tile.atomic add %bx, %Count[] : memref<i32>
  }
  return
}

// CHECK-LABEL: func @uniform_result_around_threads
// CHECK: %[[CARRIED:.*]] = tile.alloc : memref<i32, #local>
// CHECK: scf.for
// CHECK: tile.parallel (%{{.*}}) in (64)
// CHECK: %[[COUNT:.*]] = tile.load %[[CARRIED]][]
// CHECK: tile.parallel (%{{.*}}) in (%[[COUNT]])
func.func @uniform_result_around_threads(%X: memref<64xi32>, %n: i32) {
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %tx = tile.thread_id 0
    %count = scf.for %k = %bx to %n step %c1 iter_args(%last = %bx) -> i32 : i32 {
      tile.store %last, %X[%tx] : memref<64xi32>
      scf.yield %k : i32
    }
    tile.parallel (%i) in (%count) {
      tile.store %i, %X[%i] : memref<64xi32>
    }
  }
  return
}
