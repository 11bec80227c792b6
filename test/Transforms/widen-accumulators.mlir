// RUN: tile-opt %s --tile-widen-accumulators | FileCheck %s

!narrow = memref<bf16, #tile.scope<fragment>>

// CHECK-LABEL: func @a_run_rounds_once
// CHECK: %[[TOTAL:.*]] = tile.alloc : memref<bf16
// CHECK: tile.fill %[[TOTAL]]
// CHECK-NEXT: %[[WIDE:.*]] = tile.alloc : memref<f32
// CHECK-NEXT: tile.copy %[[TOTAL]] to %[[WIDE]]
// CHECK-NEXT: tile.parallel
// CHECK: %[[X:.*]] = tile.load
// CHECK: tile.accumulate add %[[X]], %[[WIDE]]
// CHECK: tile.parallel
// CHECK: %[[ONE:.*]] = arith.constant 1.000000e+00 : f32
// CHECK: tile.accumulate add %[[ONE]], %[[WIDE]]
// CHECK: tile.copy %[[WIDE]] to %[[TOTAL]]
// CHECK-NEXT: tile.copy %[[TOTAL]]
func.func @a_run_rounds_once(%X: memref<512xf32>, %Y: memref<bf16>) {
  %one = arith.constant 1.0 : bf16
  tile.kernel (%bx) in (1) threads(32) {
    %total = tile.alloc : !narrow
    tile.fill %total, %one : !narrow
    tile.parallel (%i) in (512) {
      %x = tile.load %X[%i] : memref<512xf32>
      %term = arith.truncf %x fastmath<contract> : f32 to bf16
      tile.accumulate add %term, %total[] : !narrow
    }
    tile.parallel (%i) in (512) {
      tile.accumulate add %one, %total[] : !narrow
    }
    tile.copy %total to %Y : !narrow to memref<bf16>
  }
  return
}

// CHECK-LABEL: func @an_extreme_needs_no_more_bits
// CHECK-NOT: f32
// CHECK: tile.accumulate max {{.*}} : memref<bf16
// CHECK-NOT: f32
func.func @an_extreme_needs_no_more_bits(%x: bf16) {
  tile.kernel (%bx) in (1) threads(32) {
    %peak = tile.alloc : !narrow
    tile.parallel (%i) in (512) {
      tile.accumulate max %x, %peak[] : !narrow
    }
  }
  return
}
