// RUN: tile-opt %s --tile-lower-reducers --split-input-file --verify-diagnostics | FileCheck %s

!narrow = memref<bf16, #tile.scope<fragment>>

// CHECK-LABEL: func @a_run_rounds_once
// CHECK: %[[TOTAL:.*]] = tile.alloc : memref<bf16
// CHECK: tile.fill %[[TOTAL]]
// CHECK-NEXT: %[[WIDE:.*]] = tile.alloc : memref<f32
// CHECK-NEXT: tile.copy %[[TOTAL]] to %[[WIDE]]
// CHECK-NEXT: tile.parallel
// CHECK: %[[X:.*]] = tile.load
// CHECK: tile.atomic add %[[X]], %[[WIDE]]
// CHECK: tile.parallel
// CHECK: %[[ONE:.*]] = arith.constant 1.000000e+00 : f32
// CHECK: tile.atomic add %[[ONE]], %[[WIDE]]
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
      %old = tile.atomic add %term, %total[] : !narrow
    }
    tile.parallel (%i) in (512) {
      %old = tile.atomic add %one, %total[] : !narrow
    }
    tile.copy %total to %Y : !narrow to memref<bf16>
  }
  return
}

// -----

!total = memref<i32, #tile.scope<fragment>>

// CHECK-LABEL: func @uniform_updates
func.func @uniform_updates(%n: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %total = tile.alloc : !total
    // CHECK: %[[OLD:.*]] = tile.load
    // CHECK-NEXT: %[[NEW:.*]] = arith.addi %[[OLD]]
    // CHECK-NEXT: tile.store %[[NEW]]
    %a = tile.atomic add %n, %total[] {tile.if_uniform = "once"} : !total
    // CHECK: tile.atomic add %{{.*}}[] : memref
    %thread = tile.thread_id 0
    %b = tile.atomic add %thread, %total[] {tile.if_uniform = "refused"} : !total
  }
  return
}

// -----

!total = memref<i32, #tile.scope<fragment>>

func.func @repeated_update(%n: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %total = tile.alloc : !total
    // expected-error @below {{every thread would add this same value}}
    %a = tile.atomic add %n, %total[] {tile.if_uniform = "refused"} : !total
  }
  return
}
