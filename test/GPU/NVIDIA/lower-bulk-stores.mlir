// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-lower-bulk-stores | FileCheck %s

!tensor = memref<?x128xf32>
!row = !tile.slice<128xf32>
!tile = memref<128xf32, #tile.scope<shared>>

// CHECK-LABEL: @waits_before_the_next_write
// CHECK: scf.for
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile_nvidia.bulk_wait read
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.store
// CHECK-NOT: bulk_wait
// CHECK: tile_nvidia.elect
// CHECK: tile_nvidia.bulk_store
// CHECK-NEXT: tile_nvidia.bulk_commit
// CHECK-COUNT-3: }
// CHECK-NEXT: tile_nvidia.bulk_wait read
// CHECK-NEXT: }
func.func @waits_before_the_next_write(%X: memref<8xf32>, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc offset(0) : !tile
    scf.for %k = %zero to %n step %one : i32 {
      %x = tile.load %X[%k] : memref<8xf32>
      tile.store %x, %s[%zero] : !tile
      %row = tile.slice %Y[%k, %zero] dims [1] : !tensor to !row
      tile_machine.bulk_copy %s to %row : !tile to !row
    }
  }
  return
}

// CHECK-LABEL: @another_tile_in_the_same_bytes
// CHECK: tile_nvidia.bulk_commit
// CHECK-NOT: bulk_wait
// CHECK: tile.store
// CHECK-NEXT: tile_nvidia.bulk_wait read
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.store
func.func @another_tile_in_the_same_bytes(%Y: memref<128xf32>, %x: f32, %i: i32) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc offset(0) : !tile
    %apart = tile.alloc offset(512) : !tile
    %same = tile.alloc offset(0) : !tile
    tile_machine.bulk_copy %s to %Y : !tile to memref<128xf32>
    tile.store %x, %apart[%i] : !tile
    tile.store %x, %same[%i] : !tile
  }
  return
}

// Two stores to one row must land in order.
// CHECK-LABEL: @same_elements
// CHECK: tile_nvidia.bulk_store
// CHECK-NOT: bulk_wait
// CHECK: tile_nvidia.bulk_store
// CHECK: tile_nvidia.bulk_wait{{$}}
// CHECK: tile_nvidia.bulk_store
func.func @same_elements(%Y: !tensor) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc offset(0) : !tile
    %first = tile.slice %Y[%zero, %zero] dims [1] : !tensor to !row
    %second = tile.slice %Y[%one, %zero] dims [1] : !tensor to !row
    tile_machine.bulk_copy %s to %first : !tile to !row
    tile_machine.bulk_copy %s to %second : !tile to !row
    tile_machine.bulk_copy %s to %first : !tile to !row
  }
  return
}

// Other threads know nothing of a partition's stores.
// CHECK-LABEL: @partitions
// CHECK: tile.partition
// CHECK: tile_nvidia.bulk_commit
// CHECK: tile_nvidia.bulk_wait{{$}}
// CHECK-NEXT: }
// CHECK-NEXT: tile.partition
func.func @partitions(%Y: memref<128xf32>) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc offset(0) : !tile
    tile.partition warps(0 to 1) {
      tile_machine.bulk_copy %s to %Y : !tile to memref<128xf32>
    }
    tile.partition warps(1 to 2) {
      tile_machine.bulk_copy %s to %Y : !tile to memref<128xf32>
    }
  }
  return
}

// -----

func.func @unplaced(%Y: memref<128xf32>) {
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : memref<128xf32, #tile.scope<shared>>
    // expected-error @below {{needs --tile-gpu-allocate-shared first}}
    tile_machine.bulk_copy %s to %Y : memref<128xf32, #tile.scope<shared>> to memref<128xf32>
  }
  return
}
