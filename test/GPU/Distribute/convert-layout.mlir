// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target=target=cuda \
// RUN:     --tile-gpu-distribute | FileCheck %s

!bytes = memref<16x32xi8, #tile.scope<fragment>>

// CHECK-LABEL: @two_exchanges(
// CHECK: tile.shuffle xor
// CHECK: tile.shuffle xor
// CHECK-NOT: convert_layout
// CHECK: return
func.func @two_exchanges() {
  tile.kernel (%b) in (1) threads(32) {
    %from = tile.alloc layout(#tile.layout<2 x d1, 16 x d0>) : !bytes
    %to = tile.alloc layout(#tile.layout<2 x d1 * 4, 16 x d0>) : !bytes
    tile_machine.convert_layout %from to %to : !bytes
  }
  return
}

// -----

!square = memref<32x32xf32, #tile.scope<fragment>>

func.func @transposed() {
  tile.kernel (%b) in (1) threads(32) {
    %from = tile.alloc layout(#tile.layout<32 x d0>) : !square
    %to = tile.alloc layout(#tile.layout<32 x d1>) : !square
    // expected-error @below {{expects layouts that differ by exchanges between neighbouring lanes}}
    tile_machine.convert_layout %from to %to : !square
  }
  return
}
