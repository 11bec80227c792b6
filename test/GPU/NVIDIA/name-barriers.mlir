// RUN: tile-opt %s --tile-gpu-name-barriers --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @partitions
// CHECK: tile.barrier{{$}}
// CHECK: tile.barrier id(1) threads(96)
// CHECK: tile_machine.barrier_vote %{{.*}} id(1) threads(96)
// CHECK: tile.barrier warp
func.func @partitions(%found: i1) {
  tile.kernel (%b) in (1) threads(128) {
    tile.barrier
    tile.partition warps(0 to 3) {
      tile.barrier
      %any = tile_machine.barrier_vote %found
    }
    tile.partition warps(3 to 4) {
      tile.barrier
    }
  }
  return
}

// -----

// The last warp counts as whole.
// CHECK-LABEL: @authors_ids
// CHECK: tile.barrier id(1) threads(128)
// CHECK: tile.barrier id(2) threads(64)
// CHECK: tile.barrier id(4) threads(64)
// CHECK: tile.barrier id(3) threads(128)
func.func @authors_ids() {
  tile.kernel (%b) in (1) threads(100) {
    tile.barrier id(1) threads(128)
    tile.partition warps(0 to 2) {
      tile.barrier
    }
    tile.partition warps(2 to 4) {
      tile.barrier
    }
    tile.barrier id(3) threads(128)
  }
  return
}

// -----

func.func @no_id_is_left() {
  tile.kernel (%b) in (1) threads(128) {
    tile.barrier id(1) threads(128)
    tile.barrier id(2) threads(128)
    tile.barrier id(3) threads(128)
    tile.barrier id(4) threads(128)
    tile.barrier id(5) threads(128)
    tile.barrier id(6) threads(128)
    tile.barrier id(7) threads(128)
    tile.barrier id(8) threads(128)
    tile.barrier id(9) threads(128)
    tile.barrier id(10) threads(128)
    tile.barrier id(11) threads(128)
    tile.barrier id(12) threads(128)
    tile.barrier id(13) threads(128)
    tile.barrier id(14) threads(128)
    tile.barrier id(15) threads(128)
    tile.partition warps(0 to 2) {
      // expected-error @below {{needs more than the 16 barriers that a GPU has}}
      tile.barrier
    }
  }
  return
}
