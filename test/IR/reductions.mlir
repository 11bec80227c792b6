// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file --canonicalize | FileCheck %s

!peak = memref<4xf32, #tile.scope<fragment>>

// CHECK-LABEL: func @roundtrip
func.func @roundtrip(%x: f32, %i: i64) {
  tile.kernel (%bx) in (1) threads(32) {
    %peak = tile.alloc : !peak
    // CHECK: tile.reducer max %[[PEAK:.*]] : memref<4xf32, #fragment>
    tile.reducer max %peak : !peak
    // CHECK: tile.reducer_init %[[PEAK]] : memref
    tile.reducer_init %peak : !peak
    // CHECK: tile.reducer_init %[[PEAK]], %[[X:.*]] : memref
    tile.reducer_init %peak, %x : !peak
    // CHECK: tile.reducer_update %[[X]], %[[PEAK]][%{{.*}} : i64] : memref
    tile.reducer_update %x, %peak[%i : i64] : !peak
    // CHECK: tile.accumulate max %[[X]], %[[PEAK]][%{{.*}}] by(block) in_bounds : memref
    tile.accumulate max %x, %peak[%bx] by(block) in_bounds : !peak
    // CHECK: tile.reducer_finalize %[[PEAK]] : memref
    tile.reducer_finalize %peak : !peak
  }
  return
}

// CHECK-LABEL: func @an_unobserved_atomic_accumulates
func.func @an_unobserved_atomic_accumulates(%X: memref<i32>) {
  tile.kernel (%bx) in (1) threads(32) {
    // CHECK: tile.accumulate add %{{.*}}[] by(block) in_bounds
    %0 = tile.atomic add %bx, %X[] by(block) in_bounds : memref<i32>
    // CHECK-NEXT: tile.atomic add {{.*}} order(release)
    %1 = tile.atomic add %bx, %X[] order(release) : memref<i32>
    // CHECK-NEXT: tile.atomic max
    %2 = tile.atomic max %bx, %X[] : memref<i32>
    // CHECK-NEXT: tile.atomic exchange
    %3 = tile.atomic exchange %2, %X[] : memref<i32>
  }
  return
}

// CHECK-LABEL: func @version_1
func.func @version_1(%X: memref<i32>) {
  tile.kernel (%bx) in (1) threads(32) {
    // CHECK: tile.atomic add {{.*}} order(release) by(block) : memref
    %0 = tile.atomic add %bx, %X[] order(release) {tile.once} : memref<i32>
    // CHECK-NEXT: tile.accumulate add {{.*}} by(thread_or_block) : memref
    %1 = tile.atomic add %bx, %X[] {tile.if_uniform = "once"} : memref<i32>
    // CHECK-NEXT: tile.accumulate add {{.*}} by(distinct_threads) : memref
    %2 = tile.atomic add %bx, %X[] {tile.if_uniform = "refused"} : memref<i32>
  }
  return
}

// -----

func.func @exchange(%X: memref<i32>) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{cannot combine by 'exchange'}}
    tile.accumulate exchange %bx, %X[] : memref<i32>
  }
  return
}

// -----

func.func @no_fragment(%X: memref<i32>) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{expects a fragment, but got a global buffer}}
    tile.reducer add %X : memref<i32>
  }
  return
}

// -----

func.func @only_stored() {
  tile.kernel (%bx) in (1) threads(32) {
    %total = tile.alloc : memref<f8E5M2, #tile.scope<fragment>>
    // expected-error @below {{a reducer cannot hold float8_e5m2}}
    tile.reducer add %total : memref<f8E5M2, #tile.scope<fragment>>
  }
  return
}
