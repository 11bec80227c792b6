// RUN: tile-opt %s --tile-split-kernels --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @carries
// CHECK-DAG: %[[TILES:.*]] = tile.empty : memref<4x8xf32>
// CHECK-DAG: %[[OWN:.*]] = tile.empty : memref<4x32xf32>
// CHECK: tile.kernel
// CHECK-DAG: tile.store %{{.*}}, %[[OWN]]
// CHECK-DAG: tile.slice %[[TILES]]
// CHECK: tile.kernel
// CHECK-DAG: tile.thread_id 0
// CHECK-DAG: tile.load %[[OWN]]
// CHECK-DAG: tile.slice %[[TILES]]
// CHECK-NOT: tile.grid_barrier
func.func @carries(%A: memref<32xf32>, %B: memref<8xf32>) {
  tile.kernel (%bx) in (4) threads(32) {
    %tx = tile.thread_id 0
    %own = tile.load %A[%tx] : memref<32xf32>
    %a = tile.alloc : memref<8xf32, #tile.scope<shared>>
    tile.copy %B to %a : memref<8xf32> to memref<8xf32, #tile.scope<shared>>
    tile.grid_barrier
    tile.store %own, %A[%tx] : memref<32xf32>
    tile.copy %a to %B : memref<8xf32, #tile.scope<shared>> to memref<8xf32>
  }
  return
}

// CHECK-LABEL: func @unused_before
// CHECK-NOT: tile.empty
// CHECK-COUNT-2: tile.kernel
func.func @unused_before(%B: memref<8xf32>) {
  tile.kernel (%bx) in (4) threads(32) {
    %a = tile.alloc : memref<8xf32, #tile.scope<shared>>
    tile.grid_barrier
    tile.copy %B to %a : memref<8xf32> to memref<8xf32, #tile.scope<shared>>
  }
  return
}

// CHECK-LABEL: func @in_short_loop
// CHECK-NOT: scf.for
// CHECK-COUNT-3: tile.kernel
// CHECK-NOT: tile.kernel
func.func @in_short_loop(%A: memref<8xi32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  tile.kernel (%bx) in (4) threads(32) {
    scf.for %i = %zero to %two step %one : i32 {
      tile.store %i, %A[%bx] : memref<8xi32>
      tile.grid_barrier
    }
  }
  return
}

// -----

// CHECK-LABEL: @in_long_loop
// CHECK: %[[COUNTER:.*]] = tile.empty : memref<1xi64>
// CHECK: tile.store %{{.*}}, %[[COUNTER]]
// CHECK: scf.for
// CHECK-NEXT: tile.barrier
// CHECK: tile.atomic add %{{.*}}, %[[COUNTER]]{{.*}} order(acq_rel)
// CHECK: scf.while
// CHECK: tile.atomic or %{{.*}}, %[[COUNTER]]{{.*}} order(acquire)
// CHECK: tile.barrier
// CHECK: {tile.cooperative}
func.func @in_long_loop() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end = arith.constant 65 : i32
  tile.kernel (%bx) in (4) threads(32) {
    scf.for %i = %zero to %end step %one : i32 {
      tile.grid_barrier
    }
  }
  return
}

// -----

func.func @for_some_blocks(%n: i32) {
  tile.kernel (%bx) in (4) threads(32) {
    %wait = arith.cmpi slt, %bx, %n : i32
    scf.if %wait {
      // expected-error @+1 {{every thread of every block must reach}}
      tile.grid_barrier
    }
  }
  return
}
