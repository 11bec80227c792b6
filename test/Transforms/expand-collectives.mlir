// RUN: tile-opt %s --tile-expand-collectives | FileCheck %s

!line = memref<8xf32, #tile.scope<fragment>>
!square = memref<8x8xf32, #tile.scope<shared>>

// CHECK-LABEL: func @copy_converts
// CHECK: tile.parallel (%[[I:.*]]) in (8)
// CHECK-NEXT: %[[HALF:.*]] = tile.load %{{.*}}[%{{.*}}, %[[I]]] : memref<4x8xf16>
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[HALF]]
// CHECK-NEXT: tile.store %[[WIDE]], %{{.*}}[%[[I]]]
func.func @copy_converts(%X: memref<4x8xf16>) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%bx) in (4) threads(32) {
    %x = tile.alloc : !line
    %row = tile.slice %X[%bx, %c0] dims [1] : memref<4x8xf16> to !tile.slice<8xf16>
    tile.copy %row to %x : !tile.slice<8xf16> to !line
  }
  return
}

// CHECK-LABEL: func @copy_pads
// CHECK: %[[READ:.*]] = tile.load %arg0
// CHECK: %[[IS_INSIDE:.*]] = arith.cmpi slt, %{{.*}}, %c5
// CHECK: %[[IS_OUTSIDE:.*]] = arith.xori %[[IS_INSIDE]]
// CHECK-NEXT: %[[PADDED:.*]] = arith.select %[[IS_OUTSIDE]], %arg1, %[[READ]]
// CHECK-NEXT: arith.extf %[[PADDED]]
func.func @copy_pads(%X: memref<5xf16>, %fill: f16) {
  tile.kernel (%bx) in (4) threads(32) {
    %x = tile.alloc : !line
    %row = tile.slice %X[%bx] dims [0] : memref<5xf16> to !tile.slice<8xf16>
    tile.copy %row to %x padding(%fill) : !tile.slice<8xf16> to !line
  }
  return
}

// CHECK-LABEL: func @move_within_a_tensor
// CHECK: %[[STAGED:.*]] = tile.alloc : memref<64xf32, #fragment>
// CHECK: tile.parallel
// CHECK: tile.store %{{.*}}, %[[STAGED]]
// CHECK: tile.parallel
// CHECK: tile.load %[[STAGED]]
func.func @move_within_a_tensor(%X: memref<64xf32>, %n: i32, %at: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %from = tile.slice %X[%bx] dims [0] sizes(%n) : memref<64xf32> to !tile.slice<?xf32>
    %to = tile.slice %X[%at] dims [0] sizes(%n) : memref<64xf32> to !tile.slice<?xf32>
    tile.copy %from to %to : !tile.slice<?xf32> to !tile.slice<?xf32>
  }
  return
}

// CHECK-LABEL: func @fill_of_a_local_tile_is_serial
// CHECK-NOT: tile.parallel
// CHECK: scf.for
// CHECK-NEXT: tile.store
func.func @fill_of_a_local_tile_is_serial(%x: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    %mine = tile.alloc : memref<4xf32, #tile.scope<local>>
    tile.fill %mine, %x : memref<4xf32, #tile.scope<local>>
  }
  return
}

// CHECK-LABEL: func @reduction
// CHECK: %[[LOWEST:.*]] = arith.constant 0xFF800000 : f32
// CHECK: tile.store %[[LOWEST]], %[[PEAK:.*]][
// CHECK: tile.parallel (%{{.*}}, %[[J:.*]]) in (8, 8)
// CHECK: tile.accumulate max %{{.*}}, %[[PEAK]][%[[J]]]
func.func @reduction() {
  tile.kernel (%bx) in (1) threads(32) {
    %x = tile.alloc : !square
    %peak = tile.alloc : !line
    tile.reduce max %x to %peak dim(0) : !square to !line
  }
  return
}

// CHECK-LABEL: func @product_of_its_own_result
// CHECK: %[[A:.*]] = tile.alloc
// CHECK: %[[C:.*]] = tile.alloc
// CHECK: %[[BEFORE:.*]] = tile.alloc
// CHECK: tile.gemm %[[A]], %[[BEFORE]], %[[C]]
func.func @product_of_its_own_result() {
  tile.kernel (%bx) in (1) threads(32) {
    %a = tile.alloc : !square
    %c = tile.alloc : !square
    tile.gemm %a, %c, %c : !square, !square, !square
  }
  return
}

// -----

// CHECK-LABEL: @slice_that_may_end_sooner
// CHECK-SAME: %[[N:[^:]*]]: i32
// CHECK: tile.parallel (%[[I:.*]]) in (8)
// CHECK: %[[INSIDE:.*]] = arith.cmpi slt, %[[I]], %[[N]]
// CHECK: scf.if %[[INSIDE]]
// CHECK-NEXT: tile.store
func.func @slice_that_may_end_sooner(%A: memref<8xi32>, %X: memref<16xi32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(64) {
    %part = tile.slice %X[%bx] dims [0] sizes(%n) : memref<16xi32> to !tile.slice<?xi32>
    tile.copy %A to %part : memref<8xi32> to !tile.slice<?xi32>
  }
  return
}

// CHECK-LABEL: func @narrow_sum
// CHECK: %[[WIDE:.*]] = tile.alloc : memref<8xf32, #fragment>
// CHECK: tile.accumulate add %{{.*}}, %[[WIDE]]
// CHECK: tile.parallel
// CHECK-NEXT: %[[SUM:.*]] = tile.load %[[WIDE]]
// CHECK-NEXT: arith.truncf %[[SUM]] : f32 to bf16
func.func @narrow_sum(%X: memref<512x8xbf16>, %Y: memref<8xbf16>) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.reduce add %X to %Y dim(0) : memref<512x8xbf16> to memref<8xbf16>
  }
  return
}
