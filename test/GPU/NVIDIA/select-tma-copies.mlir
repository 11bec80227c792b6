// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-select-tma-copies | FileCheck %s

!barriers = memref<1xi64, #tile.scope<shared>>
!tensor = memref<128xf32>
!tile = memref<128xf32, #tile.scope<shared>>

// CHECK-LABEL: @by_the_engine
// CHECK: tile.tma_copy %arg0
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile_machine.bulk_copy {{.*}} to %arg1
// CHECK-NEXT: tile.tma_store_wait
func.func @by_the_engine(%X: !tensor, %Y: !tensor, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.tma_copy %X to %s on %b[%i] : !barriers : !tensor to !tile
    tile.tma_copy %s to %Y : !tile to !tensor
    tile.tma_store_wait
  }
  return
}

// CHECK-LABEL: @in_place
// CHECK: tile.barrier
// CHECK-NEXT: tile.copy %arg0
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.copy {{.*}} to %arg0
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: }
func.func @in_place(%X: !tensor, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.tma_copy %X to %s on %b[%i] : !barriers : !tensor to !tile
    tile.tma_copy %s to %X : !tile to !tensor
    tile.tma_store_wait
  }
  return
}
