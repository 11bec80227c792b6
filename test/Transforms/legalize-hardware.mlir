// RUN: tile-opt %s --tile-set-target="target=c" --tile-legalize-hardware | FileCheck %s --check-prefixes=ALL,PORTABLE,CPU
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_80" --tile-legalize-hardware | FileCheck %s --check-prefixes=ALL,PORTABLE,GPU
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-legalize-hardware | FileCheck %s --check-prefixes=ALL,HOPPER,GPU

!barriers = memref<1xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

// ALL-LABEL: @load
// ALL: tile.mbarriers
// ALL-NEXT: tile.alloc
// PORTABLE-NEXT: tile.barrier
// PORTABLE-NEXT: tile.copy {{.*}} no_tma
// PORTABLE-NEXT: tile.barrier
// HOPPER-NEXT: tile.set_max_registers 24
// HOPPER-NEXT: tile.tma_copy
// ALL-NEXT: tile.mbarrier_arrive
// HOPPER-NEXT: tile.wait_gemms 0
// ALL-NEXT: }
func.func @load(%X: memref<4xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %s = tile.alloc : !tile
    %b = tile.alloc : !barriers
    tile.mbarriers %b arrivals [32] : !barriers
    tile.pdl
    tile.set_max_registers 24
    tile.tma_copy %X to %s on %b[%i] : !barriers : memref<4xf32> to !tile
    tile.fence_proxy_async
    tile.mbarrier_arrive %b[%i] : !barriers
    tile.wait_gemms 0
  }
  return
}

// ALL-LABEL: @cp_async
// ALL: scf.for
// CPU: tile.load
// CPU: tile.store
// CPU-NOT: async
// GPU: tile_machine.copy_element {{.*}} if(%arg1) async
// GPU: tile_nvidia.async_commit
// GPU-NEXT: tile_nvidia.async_wait 0
func.func @cp_async(%X: memref<4xf32>, %inside: i1) {
  tile.kernel (%bx) in (1) threads(32) {
    %s = tile.alloc : !tile
    tile.cp_async %X to %s if(%inside) : memref<4xf32> to !tile
    tile.cp_async_commit
    tile.cp_async_wait 0
  }
  return
}

// ALL-LABEL: @beside_a_pipeline
// ALL: tile.store
// ALL-NOT: async
func.func @beside_a_pipeline(%X: memref<4xf32>, %n: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %s = tile.alloc : !tile
    tile.cp_async %X to %s : memref<4xf32> to !tile
    tile.cp_async_commit
    tile.pipelined %k = %n to %n stages(2) : i32 {
    }
  }
  return
}
