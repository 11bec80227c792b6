// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

!halves = memref<8x16xf16, #tile.scope<fragment>>

// CHECK-LABEL: @round_trip
// CHECK: %[[FROM:.*]] = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0>) :
// CHECK: %[[TO:.*]] = tile.alloc layout(#tile.layout<2 x d1 * 8, 2 x d1 * 4, 8 x d0>) :
// CHECK: tile.parallel (%{{.*}}) in (64) layout(#tile.layout<32 x d0 * 2>) {
// CHECK: tile_machine.convert_layout %[[FROM]] to %[[TO]] : memref<8x16xf16, #fragment>
func.func @round_trip() {
  tile.kernel (%b) in (1) threads(32) {
    %from = tile.alloc layout(#tile.layout<4 x d1 * 2, 8 x d0>) : !halves
    %to = tile.alloc layout(#tile.layout<2 x d1 * 8, 2 x d1 * 4, 8 x d0>) : !halves
    tile.parallel (%i) in (64) layout(#tile.layout<32 x d0 * 2>) {
    }
    tile_machine.convert_layout %from to %to : !halves
  }
  return
}

// CHECK-LABEL: @version_1
// CHECK: tile.alloc layout(#tile.layout<32 x d0>) :
// CHECK-NEXT: tile.alloc layout(#tile.layout<32 x d1>) :
// CHECK-NEXT: in (64) layout(#tile.layout<32 x d0>) {
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: in (64) layout(#tile.layout<32 x same>) {
// CHECK-NEXT: }{{$}}
func.func @version_1() {
  tile.kernel (%b) in (1) threads(32) {
    %custom = tile.alloc {tile.layout = #tile.layout<32 x d0>} : !halves
    %generic = "tile.alloc"() {tile.layout = #tile.layout<32 x d1>} : () -> !halves
    tile.parallel (%i) in (64) {
    } {tile.layout = #tile.layout<32 x d0>}
    "tile.parallel"() <{staticExtents = array<i64: 64>}> ({
    ^bb0(%i: i32):
    }) {tile.layout = #tile.layout<32 x same>} : () -> ()
  }
  return
}

// -----

func.func @not_a_layout() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{failed to satisfy constraint: a #tile.layout}}
    %f = tile.alloc {tile.layout = 3} : memref<32xf32, #tile.scope<fragment>>
  }
  return
}

// -----

func.func @shared_tile() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects a layout only on a fragment, but it is shared}}
    %s = tile.alloc layout(#tile.layout<32 x d0>) : memref<32xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @fragment_rank() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects a layout within its rank of 1, but it steps along d1}}
    %f = tile.alloc layout(#tile.layout<32 x d1>) : memref<32xf32, #tile.scope<fragment>>
  }
  return
}

// -----

func.func @loop_rank() {
  tile.kernel (%b) in (1) threads(32) {
    // expected-error @below {{expects a layout within its rank of 1, but it steps along d2}}
    tile.parallel (%i) in (64) layout(#tile.layout<32 x d2>) {
    }
  }
  return
}

// -----

!row = memref<64xf32, #tile.scope<fragment>>
func.func @conversion_without_layout() {
  tile.kernel (%b) in (1) threads(32) {
    %from = tile.alloc layout(#tile.layout<32 x d0>) : !row
    %to = tile.alloc : !row
    // expected-error @below {{expects whole fragments that have layouts}}
    tile_machine.convert_layout %from to %to : !row
  }
  return
}

// -----

!row = memref<64xf32, #tile.scope<fragment>>
func.func @conversion_to_other_threads() {
  tile.kernel (%b) in (1) threads(32) {
    %from = tile.alloc layout(#tile.layout<32 x d0>) : !row
    %to = tile.alloc layout(#tile.layout<16 x d0>) : !row
    // expected-error @below {{expects layouts over the same threads, but they have 32 and 16}}
    tile_machine.convert_layout %from to %to : !row
  }
  return
}
