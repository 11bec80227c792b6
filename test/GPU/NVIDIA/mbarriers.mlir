// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=nvvm arch=sm_90a" \
// RUN:   --tile-gpu-allocate-shared --tile-insert-barriers | FileCheck %s

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

// A dead barrier keeps its bytes, and its ops need no barrier of the block.
// CHECK-LABEL: @lives_throughout
//   CHECK-DAG: tile.alloc offset(0) : memref<2xi64
//   CHECK-DAG: tile.alloc offset(16) : memref<4xf32
//   CHECK-NOT: tile.barrier
func.func @lives_throughout(%x: f32, %i: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %full = tile.alloc : !barriers
    %thread = tile.thread_id 0
    tile_nvidia.mbarrier_init %full[%thread] arrivals(1) : !barriers
    tile_nvidia.mbarrier_arrive %full[%thread] : !barriers
    tile_nvidia.mbarrier_wait %full[%i] parity(%i) : !barriers
    %later = tile.alloc : !tile
    tile.store %x, %later[%thread] : !tile
  }
  return
}

// -----

func.func @not_barriers(%X: memref<2xi64>, %i: i32) {
  // expected-error @below {{expects a shared tile of i64 with one dimension, but got 'memref<2xi64>'}}
  tile_nvidia.mbarrier_arrive %X[%i] : memref<2xi64>
  return
}

// -----

func.func @odd_registers() {
  // expected-error @below {{expects a multiple of 8 from 24 to 256, but got 100}}
  tile_nvidia.set_registers 100
  return
}
