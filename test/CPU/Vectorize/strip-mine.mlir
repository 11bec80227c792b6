// RUN: tile-opt %s --tile-set-target=cpu=x86-64-v3 --tile-cpu-strip-mine | FileCheck %s

// The contiguous dimension goes into lanes, though the loop names it first.
// CHECK-LABEL: func @columns_go_into_lanes
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %c64_i32
// CHECK: scf.for %[[STEP:.*]] = %{{.*}} to %c2_i32
// CHECK: %[[FIRST:.*]] = arith.muli %[[STEP]], %c8_i32
// CHECK: tile.parallel (%[[LANE:.*]]) in (8) {
// CHECK: %[[J:.*]] = arith.addi %[[FIRST]], %[[LANE]]
// CHECK: tile.store %arg1, %arg0[%[[I]], %[[J]]]
func.func @columns_go_into_lanes(%X: memref<64x16xf32>, %x: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%j, %i) in (16, 64) {
      tile.store %x, %X[%i, %j] in_bounds : memref<64x16xf32>
    }
  }
  return
}

// CHECK-LABEL: func @guard_stays_at_the_edge
// CHECK: scf.for %{{.*}} = %c0_i32{{.*}} to %c12_i32
// CHECK: tile.parallel (%{{.*}}) in (8) {
// CHECK: scf.if %true {
// CHECK: scf.for %{{.*}} = %c12_i32{{.*}} to %c1{{[3-6]}}_i32
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt, %{{.*}}, %c100_i32
// CHECK-NEXT: scf.if %[[INSIDE]] {
// CHECK-NEXT: tile.store
func.func @guard_stays_at_the_edge(%X: memref<100xf32>, %x: f32) {
  %c100 = arith.constant 100 : i32
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (128) {
      %inside = arith.cmpi slt, %i, %c100 : i32
      scf.if %inside {
        tile.store %x, %X[%i] in_bounds : memref<100xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: func @reduction
// CHECK: %[[PARTIAL:.*]] = tile.alloc : memref<8xi32
// CHECK: tile.store %c0_i32{{.*}}, %[[PARTIAL]]
// CHECK-NOT: tile.accumulate
// CHECK: tile.store %{{.*}}, %[[PARTIAL]]
// CHECK: %[[LANE:.*]] = tile.load %[[PARTIAL]]
// CHECK-NEXT: tile.accumulate add %[[LANE]], %arg1[]
func.func @reduction(%X: memref<64xi32>, %Total: memref<i32>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] in_bounds : memref<64xi32>
      tile.accumulate add %x, %Total[] in_bounds : memref<i32>
    }
  }
  return
}

// CHECK-LABEL: func @prints
// CHECK: scf.for %{{.*}} to %c64_i32
// CHECK-NEXT: tile.print
func.func @prints(%x: i64) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%i) in (64) {
      tile.print "%lld"(%x : i64)
    }
  }
  return
}
