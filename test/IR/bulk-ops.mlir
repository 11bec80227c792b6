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
