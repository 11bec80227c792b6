// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-distribute | FileCheck %s

#rows = #tile.layout<32 x d1 * 4, 4 x d0>
!held = memref<8x256xf32, #tile.scope<fragment>>

// A thread holds two rows, and two vectors of four in each.
// CHECK-LABEL: func @fragment
// CHECK: %[[OWN:.*]] = tile.alloc : memref<2x8xf32, #local>
// CHECK: %[[THREAD:.*]] = tile.thread_id 0
// CHECK: %[[WARP:.*]] = arith.divsi %[[THREAD]], %c32_i32
// CHECK: %[[LANE:.*]] = arith.remsi %[[THREAD]], %c32_i32
// CHECK: %[[LEFT:.*]] = arith.muli %[[LANE]], %c4_i32
// CHECK: scf.for %[[ROW:.*]] = %{{.*}} to %c2_i32
// CHECK:   %[[DOWN:.*]] = arith.muli %[[ROW]], %c4_i32
// CHECK:   scf.for %{{.*}} to %c2_i32
// CHECK:     scf.for %{{.*}} to %c4_i32
// CHECK:       %[[I:.*]] = arith.addi %[[WARP]], %[[DOWN]]
// CHECK:       %[[J:.*]] = arith.addi %[[LEFT]],
// CHECK:       %[[X:.*]] = tile.load %arg0[%[[I]], %[[J]]]
// CHECK:       tile.store %[[X]], %[[OWN]][%[[ROW]], %{{.*}}]
// CHECK-COUNT-3: } {tile.unroll}
func.func @fragment(%X: memref<8x256xf32>) {
  tile.kernel (%bx) in (1) threads(128) {
    %held = tile.alloc {tile.layout = #rows} : !held
    tile.parallel (%i, %j) in (8, 256) {
      %x = tile.load %X[%i, %j] in_bounds : memref<8x256xf32>
      tile.store %x, %held[%i, %j] : !held
    } {tile.layout = #rows}
  }
  return
}

// Only the first replica writes, and only in the lanes that have an iteration.
// CHECK-LABEL: func @padding_and_replicas
// CHECK: %[[I:.*]] = arith.remsi %[[THREAD:.*]], %c32_i32
// CHECK: %[[REPLICA:.*]] = arith.divsi %[[THREAD]], %c32_i32
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[REPLICA]], %c0_i32
// CHECK: scf.if %[[FIRST]] {
// CHECK:   %[[INSIDE:.*]] = arith.cmpi slt, %[[I]], %c20_i32
// CHECK:   scf.if %[[INSIDE]] {
// CHECK-NEXT: tile.store %[[I]], %arg0[%[[I]]]
func.func @padding_and_replicas(%X: memref<20xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (20) {
      tile.store %i, %X[%i] in_bounds : memref<20xi32>
    } {tile.layout = #tile.layout<32 x d0, 2 x same>}
  }
  return
}

// CHECK-LABEL: func @no_layout
// CHECK: %[[THREAD:.*]] = tile.thread_id 0
// CHECK: scf.for %[[TRIP:.*]] = %{{.*}} to %c2_i32
// CHECK:   %[[FIRST:.*]] = arith.muli %[[TRIP]], %c64_i32
// CHECK:   %[[I:.*]] = arith.addi %[[FIRST]], %[[THREAD]]
// CHECK:   %[[INSIDE:.*]] = arith.cmpi slt, %[[I]], %c100_i32
// CHECK:   scf.if %[[INSIDE]] {
// CHECK-NEXT: tile.store %[[I]], %arg0[%[[I]]]
func.func @no_layout(%X: memref<100xi32>) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (100) {
      tile.store %i, %X[%i] in_bounds : memref<100xi32>
    }
  }
  return
}
