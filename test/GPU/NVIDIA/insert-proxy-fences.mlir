// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-insert-proxy-fences \
// RUN:   | FileCheck %s --implicit-check-not=fence_proxy

#shared = #tile.scope<shared>
#wgmma = #tile_nvidia.wgmma<n = 64, a = f16, b = f16>
!tensor = memref<64x64xf16>
!tile = memref<64x64xf16, #shared>
!barriers = memref<1xi64, #shared>
!c = memref<64x64xf32, #tile.scope<fragment>>

// One fence serves both loops, and stays out of the main loop.
// CHECK-LABEL: @written_before_a_loop(
// CHECK-COUNT-2: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile_nvidia.fence_proxy
// CHECK-NEXT: tile.barrier
func.func @written_before_a_loop(%x: f16, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc offset(0) : !tile
    %b = tile.alloc offset(8192) : !tile
    %other = tile.alloc offset(16384) : !tile
    %c = tile.alloc : !c
    tile.parallel (%i, %j) in (64, 64) {
      tile.store %x, %a[%i, %j] : !tile
    }
    tile.parallel (%i, %j) in (64, 64) {
      tile.store %x, %b[%i, %j] : !tile
    }
    tile.barrier
    scf.for %k = %c0 to %n step %c1 : i32 {
      tile.gemm %a, %b, %c mma(#wgmma) : !tile, !tile, !c
      tile.store %x, %other[%c0, %c0] : !tile
      tile.barrier
    }
  }
  return
}

// CHECK-LABEL: @written_for_the_next_trip(
// CHECK: tile.store
// CHECK-NEXT: tile_nvidia.fence_proxy
// CHECK-NEXT: }
// CHECK: tile.store
func.func @written_for_the_next_trip(%x: f16, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc offset(0) : !tile
    %c = tile.alloc : !c
    scf.for %k = %c0 to %n step %c1 : i32 {
      tile.barrier
      tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
      tile.barrier
      tile.store %x, %a[%c0, %c0] : !tile
    }
    tile.barrier
    tile.store %x, %a[%c0, %c0] : !tile
  }
  return
}

// CHECK-LABEL: @read_only_after_the_loop(
// CHECK: tile.barrier
// CHECK: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile_nvidia.fence_proxy
// CHECK-NEXT: tile.barrier
func.func @read_only_after_the_loop(%x: f16, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc offset(0) : !tile
    %c = tile.alloc : !c
    scf.for %k = %c0 to %n step %c1 : i32 {
      tile.barrier
      tile.store %x, %a[%c0, %c0] : !tile
    }
    tile.barrier
    tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
  }
  return
}

// CHECK-LABEL: @copied_asynchronously(
// CHECK: tile_nvidia.async_wait
// CHECK-NEXT: tile_nvidia.fence_proxy
// CHECK-NEXT: tile.barrier
func.func @copied_asynchronously(%A: !tensor) {
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc offset(0) : !tile
    %c = tile.alloc : !c
    tile.parallel (%i, %j) in (64, 64) {
      tile_machine.copy_element %A[%i, %j] to %a[%i, %j] async : !tensor to !tile
    }
    tile_nvidia.async_commit
    tile_nvidia.async_wait 0
    tile.barrier
    tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
  }
  return
}

// The writers come later in the text.
// CHECK-LABEL: @written_by_another_partition(
// CHECK: tile.store
// CHECK-NEXT: tile_nvidia.fence_proxy
// CHECK-NEXT: tile.barrier id(1)
func.func @written_by_another_partition(%x: f16) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%block) in (1) threads(256) {
    %a = tile.alloc offset(0) : !tile
    tile.partition warps(0 to 4) {
      %c = tile.alloc : !c
      tile.barrier id(1) threads(256)
      tile.gemm %a, %a, %c mma(#wgmma) : !tile, !tile, !c
    }
    tile.partition warps(4 to 8) {
      tile.store %x, %a[%c0, %c0] : !tile
      tile.barrier id(1) threads(256)
    }
  }
  return
}

// CHECK-LABEL: @bulk_copies(
// CHECK: tile.store
// CHECK-NEXT: tile_nvidia.fence_proxy
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile_nvidia.bulk_load
// CHECK: tile.store
// CHECK-NEXT: tile_nvidia.fence_proxy
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile_nvidia.bulk_store
func.func @bulk_copies(%A: !tensor, %x: f16) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%block) in (1) threads(1) {
    %scratch = tile.alloc offset(0) : memref<8xf16, #shared>
    %a = tile.alloc offset(0) : !tile
    %full = tile.alloc offset(8192) : !barriers
    tile.store %x, %scratch[%c0] : memref<8xf16, #shared>
    tile.barrier
    tile_nvidia.bulk_load %A to %a on %full[%c0] : !tensor to !tile, !barriers
    tile_nvidia.mbarrier_wait %full[%c0] parity(%c0) : !barriers
    tile.store %x, %a[%c0, %c0] : !tile
    tile.barrier
    tile_nvidia.bulk_store %a to %A : !tile to !tensor
  }
  return
}

// CHECK-LABEL: @read_by_threads(
func.func @read_by_threads(%x: f16) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%block) in (1) threads(128) {
    %a = tile.alloc offset(0) : !tile
    %c = tile.alloc : !c
    tile.store %x, %a[%c0, %c0] : !tile
    tile.barrier
    tile.gemm %a, %a, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>) : !tile, !tile, !c
  }
  return
}
