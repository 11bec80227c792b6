// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

!local = memref<2x4xf16, #tile.scope<local>>
!shared = memref<16x16xf16, #tile.scope<shared>>

// CHECK-LABEL: @round_trip
// CHECK: tile_nvidia.store_matrix %{{.*}}[%arg0] to %{{.*}}[%arg0] count(2) :
// CHECK: tile_nvidia.store_matrix {{.*}} count(4) rows(2) transpose :
// CHECK: tile_nvidia.bulk_commit
// CHECK: tile_nvidia.bulk_wait read
// CHECK: tile_nvidia.bulk_wait{{$}}
func.func @round_trip(%i: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc : !local
    %s = tile.alloc : !shared
    tile_nvidia.store_matrix %c[%i] to %s[%i] count(2) : !local, !shared
    tile_nvidia.store_matrix %c[%i] to %s[%i] count(4) rows(2) transpose : !local, !shared
    tile_nvidia.bulk_commit
    tile_nvidia.bulk_wait read
    tile_nvidia.bulk_wait
  }
  return
}

// -----

!source = memref<2x4xf16, #tile.scope<local>>
!dest = memref<16x16xf16, #tile.scope<shared>>

func.func @count(%i: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc : !source
    %s = tile.alloc : !dest
    // expected-error @below {{expects a count of 1, 2 or 4, but got 3}}
    tile_nvidia.store_matrix %c[%i] to %s[%i] count(3) : !source, !dest
  }
  return
}

// -----

!source = memref<2x4xf16, #tile.scope<local>>
!dest = memref<16x16xf16, #tile.scope<shared>>

func.func @rows(%i: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc : !source
    %s = tile.alloc : !dest
    // expected-error @below {{cannot take 2 words evenly from 4 rows}}
    tile_nvidia.store_matrix %c[%i] to %s[%i] count(2) rows(4) : !source, !dest
  }
  return
}

// -----

!source = memref<2x4xf16, #tile.scope<local>>
!dest = memref<16x16xf16, #tile.scope<local>>

func.func @scopes(%i: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc : !source
    %s = tile.alloc : !dest
    // expected-error @below {{expects to store from a local tile to a shared tile}}
    tile_nvidia.store_matrix %c[%i] to %s[%i] count(2) : !source, !dest
  }
  return
}

// -----

!source = memref<2x4xf32, #tile.scope<local>>
!dest = memref<16x16xf16, #tile.scope<shared>>

func.func @elements(%i: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %c = tile.alloc : !source
    %s = tile.alloc : !dest
    // expected-error @below {{expects rows of pairs of 16-bit elements}}
    tile_nvidia.store_matrix %c[%i] to %s[%i] count(2) : !source, !dest
  }
  return
}
