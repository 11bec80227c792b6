// RUN: tile-opt %s --tile-gpu-lower-scans | FileCheck %s

!rows = memref<4x80xf32, #tile.scope<shared>>
!held = memref<4x80xf32, #tile.scope<fragment>>

// Three steps of 32 lanes cover a row, and the last lane carries each one's total.
// CHECK-LABEL: func @rows
// CHECK: %[[ROWS:.*]] = tile.alloc
// CHECK-NOT: tile.copy
// CHECK: tile.parallel (%{{.*}}, %{{.*}}) in (4, 32) layout(#tile.layout<32 x d1>) {
// CHECK: %[[CARRY:.*]] = tile.alloc : memref<f32, #local>
// CHECK: scf.for %{{.*}} to %c3_i32
// CHECK: tile.load %[[ROWS]]
// CHECK: tile.shuffle up %{{.*}}, %c1_i32
// CHECK: tile.shuffle up %{{.*}}, %c2_i32
// CHECK: tile.shuffle up %{{.*}}, %c4_i32
// CHECK: tile.shuffle up %{{.*}}, %c8_i32
// CHECK: tile.shuffle up %{{.*}}, %c16_i32
// CHECK: %[[BEFORE:.*]] = tile.load %[[CARRY]][]
// CHECK: %[[SUM:.*]] = arith.addf %[[BEFORE]]
// CHECK: tile.store %[[SUM]], %[[ROWS]]
// CHECK: %[[TOTAL:.*]] = tile.shuffle index %[[SUM]], %c31_i32
// CHECK: tile.store %[[TOTAL]], %[[CARRY]][]
// CHECK-NOT: tile.scan
func.func @rows() {
  tile.kernel (%bx) in (1) threads(128) {
    %rows = tile.alloc : !rows
    tile.scan add %rows to %rows dim(1) : !rows to !rows
  }
  return
}

// CHECK-LABEL: func @fragment_in_reverse
// CHECK: %[[HELD:.*]] = tile.alloc : memref<4x80xf32, #fragment>
// CHECK: %[[STAGED:.*]] = tile.alloc : memref<4x80xf32, #shared>
// CHECK: tile.copy %[[HELD]] to %[[STAGED]]
// CHECK: %[[AT:.*]] = arith.subi %c79_i32
// CHECK: tile.load %[[STAGED]][%{{.*}}, %[[AT]]]
// CHECK: tile.copy %[[STAGED]] to %[[HELD]]
func.func @fragment_in_reverse() {
  tile.kernel (%bx) in (1) threads(128) {
    %held = tile.alloc : !held
    tile.scan max %held to %held dim(1) reverse : !held to !held
  }
  return
}

// CHECK-LABEL: func @columns
// CHECK: tile.scan add {{.*}} dim(0)
func.func @columns() {
  tile.kernel (%bx) in (1) threads(128) {
    %rows = tile.alloc : !rows
    tile.scan add %rows to %rows dim(0) : !rows to !rows
  }
  return
}
