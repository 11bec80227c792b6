// RUN: tile-opt %s --tile-lower-reducers --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=tile.reducer

!total = memref<bf16, #tile.scope<fragment>>

// CHECK-LABEL: func @terms_are_gathered
// CHECK: %[[ZERO:.*]] = arith.constant 0.0{{.*}} : bf16
// CHECK: tile.fill %[[TOTAL:.*]], %[[ZERO]]
// CHECK-NEXT: tile.parallel
// CHECK-NEXT: %[[X:.*]] = tile.load
// CHECK-NEXT: %[[MINUS:.*]] = arith.negf
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[X]], %[[MINUS]]
// CHECK-NEXT: %[[TERM:.*]] = arith.truncf %[[SUM]] fastmath<contract>
// CHECK-NEXT: tile.accumulate add %[[TERM]], %[[TOTAL]][] :
func.func @terms_are_gathered(%X: memref<64xf32>, %y: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    %total = tile.alloc : !total
    tile.reducer add %total : !total
    tile.reducer_init %total : !total
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xf32>
      %old = tile.load %total[] : !total
      %wide = arith.extf %old : bf16 to f32
      %more = arith.addf %x, %wide : f32
      %less = arith.subf %more, %y : f32
      %new = arith.truncf %less : f32 to bf16
      tile.store %new, %total[] : !total
    }
    tile.reducer_finalize %total : !total
  }
  return
}

// -----

!peak = memref<ui8, #tile.scope<fragment>>

// CHECK-LABEL: func @a_wider_extreme_is_clamped
// CHECK: %[[LEAST:.*]] = arith.constant 0 : i32
// CHECK: %[[CLAMPED:.*]] = arith.maxsi %{{.*}}, %[[LEAST]]
// CHECK: %[[TERM:.*]] = arith.trunci %[[CLAMPED]]
// CHECK: tile.accumulate max %[[TERM]]
func.func @a_wider_extreme_is_clamped(%x: i32, %start: i8) {
  tile.kernel (%bx) in (1) threads(32) {
    %peak = tile.alloc : !peak
    tile.reducer max %peak : !peak
    tile.reducer_init %peak, %start : !peak
    %old = tile.load %peak[] : !peak
    %wide = arith.extui %old : i8 to i32
    %max = arith.maxsi %wide, %x : i32
    %new = arith.trunci %max : i32 to i8
    tile.store %new, %peak[] : !peak
  }
  return
}

// -----

!total = memref<i32, #tile.scope<fragment>>

// CHECK-LABEL: func @phases
func.func @phases(%x: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %total = tile.alloc : !total
    tile.reducer add %total : !total
    // CHECK: tile.accumulate add {{.*}} by(distinct_threads)
    tile.reducer_update %x, %total[] : !total
    tile.reducer_finalize %total : !total
    // CHECK: tile.store
    %0 = tile.load %total[] : !total
    %1 = arith.addi %0, %x : i32
    tile.store %1, %total[] : !total
    // CHECK: tile.accumulate add {{.*}} by(thread_or_block)
    tile.fill %total, %x : !total
    %2 = tile.load %total[] : !total
    %3 = arith.addi %2, %x : i32
    tile.store %3, %total[] : !total
  }
  return
}

// -----

!total = memref<i32, #tile.scope<fragment>>

func.func @stale_element(%x: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %total = tile.alloc : !total
    tile.reducer add %total : !total
    tile.parallel (%i) in (64) {
      %old = tile.load %total[] : !total
      tile.reducer_update %x, %total[] : !total
      %new = arith.addi %old, %i : i32
      // expected-error @below {{but the store is no plain 'add' of it}}
      tile.store %new, %total[] : !total
    }
  }
  return
}

// -----

!peak = memref<i32, #tile.scope<fragment>>

func.func @not_started(%x: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %peak = tile.alloc : !peak
    tile.reducer max %peak : !peak
    // expected-error @below {{has not been started}}
    tile.reducer_update %x, %peak[] : !peak
  }
  return
}

// -----

func.func @no_reducer() {
  tile.kernel (%bx) in (1) threads(32) {
    %plain = tile.alloc : memref<i32, #tile.scope<fragment>>
    // expected-error @below {{expects a buffer from T.alloc_reducer}}
    tile.reducer_finalize %plain : memref<i32, #tile.scope<fragment>>
  }
  return
}
