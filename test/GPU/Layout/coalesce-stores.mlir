// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-coalesce-stores | FileCheck %s

#fragment = #tile.scope<fragment>
#pairs = #tile.layout<4 x d1 * 2, 8 x d0>

// CHECK-LABEL: @halves(
// CHECK-SAME: %[[C:.*]]: memref
// CHECK: tile.alloc layout(#[[PAIRS:.*]]) :
// CHECK-NEXT: %[[RESULTS:.*]] = tile.alloc layout(#[[PAIRS]])
// CHECK: tile.store %{{.*}}, %[[RESULTS]][
// CHECK: %[[WIDE:.*]] = tile.alloc layout(#[[QUADS:tile.layout<2 x d1 \* 8, 2 x d1 \* 4, 8 x d0>]])
// CHECK-NEXT: tile_machine.convert_layout %[[RESULTS]] to %[[WIDE]]
// CHECK-NEXT: tile.parallel {{.*}} layout(#[[QUADS]])
// CHECK-NEXT: %[[X:.*]] = tile.load %[[WIDE]][
// CHECK-NEXT: tile.store %[[X]], %[[C]][
func.func @halves(%C: memref<8x32xf16>) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc layout(#pairs) : memref<8x32xf16, #fragment>
    tile.parallel (%i, %j) in (8, 32) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<8x32xf16, #fragment>
      tile.store %x, %C[%i, %j] : memref<8x32xf16>
    }
  }
  return
}

// Three exchanges make one conversion.
// CHECK-LABEL: @single_elements(
// CHECK: tile.alloc layout(#tile.layout<2 x d1 * 8, 16 x d0>)
// CHECK-NEXT: tile_machine.convert_layout
// CHECK-NEXT: tile.parallel
func.func @single_elements(%C: memref<16x32xf16>) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc layout(#tile.layout<2 x d1, 16 x d0>) : memref<16x32xf16, #fragment>
    tile.parallel (%i, %j) in (16, 32) layout(#tile.layout<2 x d1, 16 x d0>) {
      %x = tile.load %c[%i, %j] : memref<16x32xf16, #fragment>
      tile.store %x, %C[%i, %j] : memref<16x32xf16>
    }
  }
  return
}

// CHECK-LABEL: @floats_fill_sectors(
// CHECK-NOT: convert_layout
// CHECK: return
func.func @floats_fill_sectors(%C: memref<8x32xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc layout(#pairs) : memref<8x32xf32, #fragment>
    tile.parallel (%i, %j) in (8, 32) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<8x32xf32, #fragment>
      tile.store %x, %C[%i, %j] : memref<8x32xf32>
    }
  }
  return
}

// CHECK-LABEL: @tensor_read_in_the_loop(
// CHECK-NOT: convert_layout
// CHECK: return
func.func @tensor_read_in_the_loop(%C: memref<8x32xf16>) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc layout(#pairs) : memref<8x32xf16, #fragment>
    tile.parallel (%i, %j) in (8, 32) layout(#pairs) {
      %x = tile.load %c[%i, %j] : memref<8x32xf16, #fragment>
      %old = tile.load %C[%i, %j] : memref<8x32xf16>
      tile.store %old, %c[%i, %j] : memref<8x32xf16, #fragment>
      tile.store %x, %C[%i, %j] : memref<8x32xf16>
    }
  }
  return
}
