// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-sink-multiplies | FileCheck %s

#lanes = #tile.layout<32 x d0>
#everywhere = #tile.layout<32 x same>
!row = memref<64xf32, #tile.scope<fragment>>
!sum = memref<f32, #tile.scope<fragment>>

// CHECK-LABEL: @squares_in_place(
// CHECK-NOT: arith.mulf
// CHECK: %[[X:.*]] = tile.load {{.*}} : memref<64xf32, #fragment>
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: tile.accumulate add %[[SQUARE]]
func.func @squares_in_place() {
  tile.kernel (%b) in (1) threads(32) {
    %f = tile.alloc layout(#lanes) : !row
    %total = tile.alloc layout(#everywhere) : !sum
    tile.parallel (%i) in (64) layout(#lanes) {
      %x = tile.load %f[%i] : !row
      %square = arith.mulf %x, %x : f32
      tile.store %square, %f[%i] : !row
    }
    tile.parallel (%i) in (64) layout(#lanes) {
      %square = tile.load %f[%i] : !row
      tile.accumulate add %square, %total[] : !sum
    }
  }
  return
}

// CHECK-LABEL: @operand_overwritten(
// CHECK: %[[SQUARE:.*]] = arith.mulf
// CHECK-NEXT: tile.store %[[SQUARE]]
func.func @operand_overwritten(%zero: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %f = tile.alloc layout(#lanes) : !row
    %squares = tile.alloc layout(#lanes) : !row
    %total = tile.alloc layout(#everywhere) : !sum
    tile.parallel (%i) in (64) layout(#lanes) {
      %x = tile.load %f[%i] : !row
      %square = arith.mulf %x, %x : f32
      tile.store %square, %squares[%i] : !row
      tile.store %zero, %f[%i] : !row
    }
    tile.parallel (%i) in (64) layout(#lanes) {
      %square = tile.load %squares[%i] : !row
      tile.accumulate add %square, %total[] : !sum
    }
  }
  return
}

// CHECK-LABEL: @read_again(
// CHECK: %[[SQUARE:.*]] = arith.mulf
// CHECK-NEXT: tile.store %[[SQUARE]]
func.func @read_again(%Y: memref<64xf32>) {
  tile.kernel (%b) in (1) threads(32) {
    %f = tile.alloc layout(#lanes) : !row
    %total = tile.alloc layout(#everywhere) : !sum
    tile.parallel (%i) in (64) layout(#lanes) {
      %x = tile.load %f[%i] : !row
      %square = arith.mulf %x, %x : f32
      tile.store %square, %f[%i] : !row
    }
    tile.parallel (%i) in (64) layout(#lanes) {
      %square = tile.load %f[%i] : !row
      tile.accumulate add %square, %total[] : !sum
    }
    tile.parallel (%i) in (64) layout(#lanes) {
      %square = tile.load %f[%i] : !row
      tile.store %square, %Y[%i] : memref<64xf32>
    }
  }
  return
}
