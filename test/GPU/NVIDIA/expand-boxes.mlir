// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-expand-boxes | grep -v arith.constant | FileCheck %s

!tensor = memref<2x500x8x128xf16>
!stages = memref<3x64x128xf16, #tile.swizzle<width = 8, rows = 1, phases = 8, panels = true>>
!box = !tile.slice<64x128xf16>
!barriers = memref<3xi64, #tile.scope<shared>>

// CHECK-LABEL: @two_panels
// CHECK: %[[MAP:.*]] = tile_nvidia.tensor_map %arg0 box [1, 64, 1, 64] swizzle(128)
// CHECK-NEXT: scf.for %[[PANEL:.*]] = %c0_i32{{.*}} to %c2_i32
// CHECK-NEXT: %[[COLUMN:.*]] = arith.muli %[[PANEL]], %c64_i32
// CHECK-NEXT: %[[STAGE:.*]] = arith.muli %arg1, %c8192_i32
// CHECK-NEXT: %[[WITHIN:.*]] = arith.muli %[[COLUMN]], %c64_i32
// CHECK-NEXT: %[[OFFSET:.*]] = arith.addi %[[STAGE]], %[[WITHIN]]
// CHECK-NEXT: tile_nvidia.load_box %[[MAP]][%arg1, %arg2, %arg1, %[[COLUMN]]] to %{{.*}}[%[[OFFSET]]] on %{{.*}}[%arg1] evict(first)
func.func @two_panels(%X: !tensor, %i: i32, %top: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : !stages
    %full = tile.alloc : !barriers
    %from = tile.slice %X[%i, %top, %i, %zero] dims [1, 3] : !tensor to !box
    %to = tile.slice %s[%i, %zero, %zero] dims [1, 2] : !stages to !box
    tile_nvidia.bulk_load %from to %to on %full[%i] evict(first) : !box to !box, !barriers
  }
  return
}

// CHECK-LABEL: @long_store
// CHECK: %[[MAP:.*]] = tile_nvidia.tensor_map %arg0 box [192] :
// CHECK-NEXT: scf.for %{{.*}} = %c0_i32{{.*}} to %c2_i32
// CHECK-NEXT: %[[AT:.*]] = arith.muli %{{.*}}, %c192_i32
// CHECK-NEXT: tile_nvidia.store_box %{{.*}}[%[[AT]]] to %[[MAP]][%[[AT]]]
func.func @long_store(%X: memref<384xf32>) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : memref<384xf32, #tile.scope<shared>>
    tile_nvidia.bulk_store %s to %X : memref<384xf32, #tile.scope<shared>> to memref<384xf32>
  }
  return
}

// CHECK-LABEL: @wide_index
// CHECK: %[[NARROW:.*]] = arith.trunci %arg1
// CHECK: %[[FITS:.*]] = arith.cmpi eq
// CHECK: %[[AT:.*]] = arith.select %[[FITS]], %[[NARROW]], %c-2147483648_i32
// CHECK: tile_nvidia.load_box %{{.*}}[%[[AT]]]
func.func @wide_index(%X: memref<999xf32>, %at: i64, %i: i32) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : memref<32xf32, #tile.scope<shared>>
    %full = tile.alloc : !barriers
    %from = tile.slice %X[%at : i64] dims [0] : memref<999xf32> to !tile.slice<32xf32>
    tile_nvidia.bulk_load %from to %s on %full[%i] : !tile.slice<32xf32> to memref<32xf32, #tile.scope<shared>>, !barriers
  }
  return
}

// -----

!tile = memref<8x64xf16, #tile.swizzle<width = 4, rows = 1, phases = 2>>

func.func @another_swizzle(%X: memref<8x64xf16>) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : !tile
    // expected-error @below {{expects a tile that divides into boxes}}
    tile_nvidia.bulk_store %s to %X : !tile to memref<8x64xf16>
  }
  return
}

// -----

!tile = memref<64xf16, #tile.scope<shared>>

func.func @column(%X: memref<64x8xf16>, %i: i32) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : !tile
    %to = tile.slice %X[%i, %i] dims [0] : memref<64x8xf16> to !tile.slice<64xf16>
    // expected-error @below {{expects contiguous rows of a tensor with at most 5 dimensions}}
    tile_nvidia.bulk_store %s to %to : !tile to !tile.slice<64xf16>
  }
  return
}
