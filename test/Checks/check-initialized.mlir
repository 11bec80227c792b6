// RUN: tile-opt %s --tile-check-initialized --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @sum_in_a_loop
// CHECK: %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT: tile.fill %{{.*}}, %[[ZERO]]
// CHECK-NEXT: tile.pipelined
func.func @sum_in_a_loop(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{total allocated here}}
    %total = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    tile.pipelined %k = %bx to %n stages(2) : i32 {
      // expected-warning @below {{total is read before it is written}}
      tile.copy %X to %total atomic(add) : memref<4xi32> to memref<4xi32, #tile.scope<fragment>>
    }
  }
  return
}

// -----

func.func @reduction_that_starts_afresh(%X: memref<4x4xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    tile.reduce add %X to %total dim(0) : memref<4x4xi32> to memref<4xi32, #tile.scope<fragment>>
  }
  return
}

// -----

func.func @read_of_an_earlier_trip(%X: memref<4xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : memref<4xi32, #tile.scope<fragment>>
    tile.pipelined %k = %bx to %n stages(2) : i32 {
      %is_later = arith.cmpi sgt, %k, %bx : i32
      scf.if %is_later {
        tile.copy %total to %X : memref<4xi32, #tile.scope<fragment>> to memref<4xi32>
      }
      tile.fill %total, %k : memref<4xi32, #tile.scope<fragment>>
    }
  }
  return
}

// -----

func.func @consumer_before_producer(%X: memref<4xi32>, %is_consumer: i1) {
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : memref<4xi32, #tile.scope<shared>>
    scf.if %is_consumer {
      tile.barrier id(1) threads(64)
      tile.copy %total to %X : memref<4xi32, #tile.scope<shared>> to memref<4xi32>
    } else {
      tile.fill %total, %bx : memref<4xi32, #tile.scope<shared>>
      tile.barrier id(1) threads(64)
    }
  }
  return
}

// -----

// CHECK-LABEL: @sum_into_an_output
// CHECK-SAME: %[[SUM:[^:]*]]: memref<4xi32> {tile.result
// CHECK: tile.atomic exchange
// CHECK: tile.kernel
// CHECK: tile.store %{{.*}}, %[[SUM]]
// CHECK-COUNT-2: tile.kernel
// CHECK-NEXT: tile.copy
func.func @sum_into_an_output(%X: memref<4xi32>, %Sum: memref<4xi32> {tile.result = 0},
                              %Given: memref<4xi32>) {
  %Cleared = tile.empty : memref<4xi32>
  %Scratch = tile.empty : memref<4xi32>
  tile.kernel (%bx) in (4) threads(64) {
    %old = tile.atomic exchange %bx, %Cleared[%bx] : memref<4xi32>
  }
  tile.kernel (%bx) in (2) threads(64) {
    // expected-warning @below {{Sum is updated before it is set, so it starts as zero}}
    tile.copy %X to %Sum atomic(add) : memref<4xi32> to memref<4xi32>
    tile.copy %X to %Cleared atomic(add) : memref<4xi32> to memref<4xi32>
    // expected-warning @below {{Scratch is read before it is set}}
    tile.copy %Scratch to %Given atomic(add) : memref<4xi32> to memref<4xi32>
  }
  return
}

// -----

// CHECK-LABEL: @store_of_four_bits
// CHECK: tile.kernel
// CHECK-NOT: tile.kernel
func.func @store_of_four_bits(%Y: memref<4xi8> {tile.result = 0}, %mask: i8, %bits: i8) {
  tile.kernel (%bx) in (4) threads(1) {
    %0 = tile.atomic and %mask, %Y[%bx] : memref<4xi8>
    %1 = tile.atomic or %bits, %Y[%bx] : memref<4xi8>
  }
  return
}

// -----

// CHECK-LABEL: @partly_set
// CHECK: tile.fill
// CHECK-NEXT: tile.store
// CHECK-NOT: tile.fill
func.func @partly_set(%x: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(1) {
    // expected-note @below {{pair allocated here}}
    %pair = tile.alloc : memref<2xi32, #tile.scope<local>>
    tile.store %x, %pair[%c0] : memref<2xi32, #tile.scope<local>>
    %set = tile.load %pair[%c0] : memref<2xi32, #tile.scope<local>>
    // expected-warning @below {{pair is read before it is written}}
    %unset = tile.load %pair[%c1] : memref<2xi32, #tile.scope<local>>
    %other = tile.alloc : memref<2xi32, #tile.scope<local>>
    tile.store %x, %other[%c1] : memref<2xi32, #tile.scope<local>>
    %only = tile.load %other[%c1] : memref<2xi32, #tile.scope<local>>
  }
  return
}

// -----

!s = memref<8x8xf32, #tile.scope<shared>>

// CHECK-LABEL: @gemm_that_always_clears
// CHECK-NOT: tile.fill
// CHECK: tile.gemm
func.func @gemm_that_always_clears(%X: memref<8x8xf32>, %n: i32, %restart: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : !s
    scf.for %k = %c0 to %n step %c1 : i32 {
      %clears = arith.constant true
      tile.gemm %X, %X, %total clear_accum(%clears) : memref<8x8xf32>, memref<8x8xf32>, !s
    }
    tile.copy %total to %X : !s to memref<8x8xf32>
  }
  return
}

// -----

!s = memref<8x8xf32, #tile.scope<shared>>

// CHECK-LABEL: @gemm_that_never_clears
// CHECK: tile.fill
// CHECK: tile.gemm
func.func @gemm_that_never_clears(%X: memref<8x8xf32>, %n: i32, %restart: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{total allocated here}}
    %total = tile.alloc : !s
    scf.for %k = %c0 to %n step %c1 : i32 {
      %clears = arith.constant false
      // expected-warning @below {{total is read before it is written}}
      tile.gemm %X, %X, %total clear_accum(%clears) : memref<8x8xf32>, memref<8x8xf32>, !s
    }
    tile.copy %total to %X : !s to memref<8x8xf32>
  }
  return
}

// -----

!s = memref<8x8xf32, #tile.scope<shared>>

// CHECK-LABEL: @gemm_that_clears_first
// CHECK-NOT: tile.fill
// CHECK: tile.gemm
func.func @gemm_that_clears_first(%X: memref<8x8xf32>, %n: i32, %restart: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : !s
    scf.for %k = %c0 to %n step %c1 : i32 {
      %clears = arith.cmpi eq, %k, %c0 : i32
      tile.gemm %X, %X, %total clear_accum(%clears) : memref<8x8xf32>, memref<8x8xf32>, !s
    }
    tile.copy %total to %X : !s to memref<8x8xf32>
  }
  return
}

// -----

!s = memref<8x8xf32, #tile.scope<shared>>

// CHECK-LABEL: @gemm_that_clears_too_late
// CHECK: tile.fill
// CHECK: tile.gemm
func.func @gemm_that_clears_too_late(%X: memref<8x8xf32>, %n: i32, %restart: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    // expected-note @below {{total allocated here}}
    %total = tile.alloc : !s
    scf.for %k = %c0 to %n step %c1 : i32 {
      %clears = arith.cmpi eq, %k, %c1 : i32
      // expected-warning @below {{total is read before it is written}}
      tile.gemm %X, %X, %total clear_accum(%clears) : memref<8x8xf32>, memref<8x8xf32>, !s
    }
    tile.copy %total to %X : !s to memref<8x8xf32>
  }
  return
}

// -----

!s = memref<8x8xf32, #tile.scope<shared>>

// CHECK-LABEL: @gemm_that_may_clear_first
// CHECK-NOT: tile.fill
// CHECK: tile.gemm
func.func @gemm_that_may_clear_first(%X: memref<8x8xf32>, %n: i32, %restart: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    %total = tile.alloc : !s
    scf.for %k = %c0 to %n step %c1 : i32 {
      %clears = arith.cmpi eq, %k, %restart : i32
      tile.gemm %X, %X, %total clear_accum(%clears) : memref<8x8xf32>, memref<8x8xf32>, !s
    }
    tile.copy %total to %X : !s to memref<8x8xf32>
  }
  return
}
