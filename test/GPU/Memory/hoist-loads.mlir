// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-hoist-loads | FileCheck %s

#quads = #tile.layout<32 x d0 * 4>

// CHECK-LABEL: @in_place(
// CHECK-SAME: %[[X:[^:]*]]: memref
// CHECK: %[[EARLY:.*]] = tile.alloc {{.*}} : memref<256xf32, #fragment>
// CHECK: tile.parallel (%[[I:.*]]) in (256) layout
// CHECK-NEXT: %[[VALUE:.*]] = tile.load %[[X]][%[[I]]]
// CHECK-NEXT: tile.store %[[VALUE]], %[[EARLY]][%[[I]]]
// CHECK: tile.parallel (%[[J:.*]]) in (256) layout
// CHECK-NEXT: tile.load %[[EARLY]][%[[J]]]
func.func @in_place(%X: memref<256xf32>, %Y: memref<256xf32> {tile.in_place = array<i32: 0>}) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (256) {
      %x = tile.load %X[%i] : memref<256xf32>
      tile.store %x, %Y[%i] : memref<256xf32>
    } {tile.layout = #quads}
  }
  return
}

// CHECK-LABEL: @apart(
// CHECK-NOT: tile.alloc
// CHECK: return
func.func @apart(%X: memref<256xf32>, %Y: memref<256xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (256) {
      %x = tile.load %X[%i] : memref<256xf32>
      tile.store %x, %Y[%i] : memref<256xf32>
    } {tile.layout = #quads}
  }
  return
}

// CHECK-LABEL: @ragged(
// CHECK: tile.alloc {{.*}} : memref<256xf32, #fragment>
func.func @ragged(%X: memref<200xf32>, %Y: memref<200xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (256) {
      %x = tile.load %X[%i] : memref<200xf32>
      tile.store %x, %Y[%i] : memref<200xf32>
    } {tile.layout = #quads}
  }
  return
}

// CHECK-LABEL: @after_a_store(
// CHECK-NOT: tile.alloc
// CHECK: return
func.func @after_a_store(%X: memref<256xi32>, %Y: memref<256xi32>) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (256) {
      tile.store %i, %X[%i] : memref<256xi32>
      %x = tile.load %X[%i] : memref<256xi32>
      tile.store %x, %Y[%i] : memref<256xi32>
    } {tile.layout = #quads}
  }
  return
}

// CHECK-LABEL: @batches(
// CHECK: scf.for
// CHECK: tile.alloc {{.*}} : memref<1024xf32, #fragment>
// CHECK-COUNT-2: tile.parallel (%{{.*}}) in (1024) layout
func.func @batches(%X: memref<4096xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    tile.parallel (%i) in (4096) {
      %x = tile.load %X[%i] : memref<4096xf32>
      %y = arith.negf %x : f32
      tile.store %y, %X[%i] : memref<4096xf32>
    } {tile.layout = #quads}
  }
  return
}
