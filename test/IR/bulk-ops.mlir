// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

!tensor = memref<8x64xf16>
!tile = memref<8x64xf16, #tile.scope<shared>>
!barriers = memref<2xi64, #tile.scope<shared>>

// CHECK-LABEL: @tiles
// CHECK: tile_nvidia.bulk_load %arg0 to %{{.*}} on %{{.*}}[%arg1] evict(first) : memref<8x64xf16> to memref<8x64xf16, #shared>, memref<2xi64, #shared>
// CHECK: tile_nvidia.bulk_store %{{.*}} to %arg0 : memref<8x64xf16, #shared> to memref<8x64xf16>
func.func @tiles(%X: !tensor, %i: i32) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : !tile
    %full = tile.alloc : !barriers
    tile_nvidia.bulk_load %X to %s on %full[%i] evict(first) : !tensor to !tile, !barriers
    tile_nvidia.bulk_store %s to %X : !tile to !tensor
  }
  return
}

// -----

func.func @direction(%X: memref<64xf16>) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : memref<64xf16, #tile.scope<shared>>
    // expected-error @below {{expects to copy from a shared tile to a tensor}}
    tile_nvidia.bulk_store %X to %s : memref<64xf16> to memref<64xf16, #tile.scope<shared>>
  }
  return
}

// -----

func.func @shape(%X: memref<32xf16>) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : memref<64xf16, #tile.scope<shared>>
    // expected-error @below {{expects one static shape and element type}}
    tile_nvidia.bulk_store %s to %X : memref<64xf16, #tile.scope<shared>> to memref<32xf16>
  }
  return
}

// -----

!tile = memref<64xf16, #tile.scope<shared>>

func.func @barriers(%X: memref<64xf16>, %i: i32) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : !tile
    // expected-error @below {{expects a shared row of i64 barriers}}
    tile_nvidia.bulk_load %X to %s on %s[%i] : memref<64xf16> to !tile, !tile
  }
  return
}

// -----

!tile = memref<8x64xf16, #tile.scope<shared>>
!barriers = memref<2xi64, #tile.scope<shared>>

// CHECK-LABEL: @boxes
// CHECK: tile_nvidia.load_box %[[MAP:.*]][%arg1, %arg1] to %[[S:.*]][%arg1] on %{{.*}}[%arg1] : memref<8x64xf16, #shared>, memref<2xi64, #shared>
// CHECK: tile_nvidia.store_box %[[S]][%arg1] to %[[MAP]][%arg1, %arg1] evict(last) : memref<8x64xf16, #shared>
func.func @boxes(%X: memref<8x64xf16>, %i: i32) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : !tile
    %full = tile.alloc : !barriers
    %map = tile_nvidia.tensor_map %X box [8, 64] : memref<8x64xf16>
    tile_nvidia.load_box %map[%i, %i] to %s[%i] on %full[%i] : !tile, !barriers
    tile_nvidia.store_box %s[%i] to %map[%i, %i] evict(last) : !tile
  }
  return
}

// -----

func.func @coordinates(%X: memref<8x64xf16>, %i: i32) {
  tile.kernel (%b) in (1) threads(1) {
    %s = tile.alloc : memref<8x64xf16, #tile.scope<shared>>
    %map = tile_nvidia.tensor_map %X box [8, 64] : memref<8x64xf16>
    // expected-error @below {{expects one coordinate for each of its map's 1 to 5 dimensions, but got 1}}
    tile_nvidia.store_box %s[%i] to %map[%i] : memref<8x64xf16, #tile.scope<shared>>
  }
  return
}

// -----

func.func @tile(%X: memref<64xf16>, %i: i32) {
  tile.kernel (%b) in (1) threads(1) {
    %map = tile_nvidia.tensor_map %X box [64] : memref<64xf16>
    // expected-error @below {{expects a shared tile}}
    tile_nvidia.store_box %X[%i] to %map[%i] : memref<64xf16>
  }
  return
}
