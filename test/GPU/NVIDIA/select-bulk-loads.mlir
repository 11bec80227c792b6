// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-select-copies | FileCheck %s
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-select-copies --remarks-filter=tile -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=tma" --tile-gpu-select-copies | FileCheck %s --check-prefix=OFF

// OFF-NOT: bulk_copy

!tensor = memref<100x64xf16>
!tile = memref<16x64xf16, #tile.scope<shared>>
!box = !tile.slice<16x64xf16>
!sum = memref<16x16xf32, #tile.scope<fragment>>

// CHECK-LABEL: @pipelined
// CHECK: tile_machine.bulk_copy %{{.*}} to %{{.*}} evict(last) :
// WHY: s is loaded by TMA
func.func @pipelined(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  %eight = arith.constant 8 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %left = arith.muli %k, %eight : i32
      %rows = tile.slice %X[%n, %left] dims [0, 1] : !tensor to !box
      tile.copy %rows to %s evict(last) : !box to !tile
    }
  }
  return
}

// CHECK-LABEL: @outside_a_pipeline
// CHECK: tile_machine.bulk_copy
// CHECK-NEXT: tile.copy
// WHY: operand is loaded by TMA
func.func @outside_a_pipeline(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %operand = tile.alloc : !tile
    %other = tile.alloc : !tile
    %c = tile.alloc : !sum
    %rows = tile.slice %X[%n, %zero] dims [0, 1] : !tensor to !box
    tile.copy %rows to %operand : !box to !tile
    tile.copy %rows to %other : !box to !tile
    tile.gemm %operand, %operand, %c transpose_b : !tile, !tile, !sum
  }
  return
}

// CHECK-LABEL: @obstacles
// CHECK-NOT: bulk_copy
func.func @obstacles(%X: !tensor, %Odd: memref<100x66xf16>, %Written: !tensor,
                     %Deep: memref<1x1x1x1x16x64xf16>, %Cube: memref<16x64x8xf16>,
                     %Long: memref<3000000000x64xf16>, %n: i32, %h: f16) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    %wide = tile.alloc : memref<16x64xf32, #tile.scope<shared>>
    %tall = tile.alloc : memref<32x64xf16, #tile.scope<shared>>
    %small = tile.alloc : memref<8xf16, #tile.scope<shared>>
    %narrow = tile.alloc : memref<16x4xf16, #tile.scope<shared>>
    %viewed = tile.alloc : !tile
    %flat = tile.view %viewed : !tile to memref<1024xf16, #tile.scope<shared>>
    %thread = tile.thread_id 0
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %rows = tile.slice %X[%k, %zero] dims [0, 1] : !tensor to !box
      // WHY: is not loaded by TMA: the copy asks not to be
      tile.copy %rows to %s no_tma : !box to !tile
      // WHY: its padding is not zero
      tile.copy %rows to %s padding(%h) : !box to !tile
      // WHY: it combines its elements
      tile.copy %rows to %s atomic(add) : !box to !tile
      // WHY: it converts its elements
      tile.copy %rows to %wide : !box to memref<16x64xf32, #tile.scope<shared>>
      // WHY: viewed has a view
      tile.copy %rows to %viewed : !box to !tile
      // WHY: it fills only part of the tile
      %half = tile.slice %tall[%zero, %zero] dims [0, 1] : memref<32x64xf16, #tile.scope<shared>> to !box
      tile.copy %rows to %half : !box to !box
      // WHY: it may reach outside s
      %anywhere = tile.slice %s[%k, %zero] dims [0, 1] : !tile to !box
      tile.copy %rows to %anywhere : !box to !box
      // WHY: its size is not a constant
      %short = tile.slice %X[%k, %zero] dims [0, 1] sizes(%n) : !tensor to !tile.slice<?x64xf16>
      tile.copy %short to %s : !tile.slice<?x64xf16> to !tile
      // WHY: depends on the thread
      %own = tile.slice %X[%thread, %zero] dims [0, 1] : !tensor to !box
      tile.copy %own to %s : !box to !tile
      // WHY: its rows may not start at a multiple of 16 bytes
      %shifted = tile.slice %X[%zero, %k] dims [0, 1] : !tensor to !box
      tile.copy %shifted to %s : !box to !tile
      // WHY: is not a positive multiple of 16 bytes
      %odd = tile.slice %Odd[%k, %zero] dims [0, 1] : memref<100x66xf16> to !box
      tile.copy %odd to %s : !box to !tile
      // WHY: has more than 5 dimensions
      %deep = tile.slice %Deep[%zero, %zero, %zero, %zero, %k, %zero] dims [4, 5] : memref<1x1x1x1x16x64xf16> to !box
      tile.copy %deep to %s : !box to !tile
      // WHY: its rows are not contiguous
      %face = tile.slice %Cube[%zero, %zero, %k] dims [0, 1] : memref<16x64x8xf16> to !box
      tile.copy %face to %s : !box to !tile
      // WHY: has a size of 2^31 or more
      %far = tile.slice %Long[%k, %zero] dims [0, 1] : memref<3000000000x64xf16> to !box
      tile.copy %far to %s : !box to !tile
      // WHY: is not a multiple of 128 bytes
      %few = tile.slice %X[%k, %zero] dims [1] : !tensor to !tile.slice<8xf16>
      tile.copy %few to %small : !tile.slice<8xf16> to memref<8xf16, #tile.scope<shared>>
      // WHY: does not divide into a few boxes
      %columns = tile.slice %X[%k, %zero] dims [0, 1] : !tensor to !tile.slice<16x4xf16>
      tile.copy %columns to %narrow : !tile.slice<16x4xf16> to memref<16x4xf16, #tile.scope<shared>>
      // WHY: the kernel also writes
      %mine = tile.slice %Written[%k, %zero] dims [0, 1] : !tensor to !box
      tile.copy %mine to %s : !box to !tile
    }
    tile.store %h, %Written[%n, %n] : !tensor
  }
  return
}

// CHECK-LABEL: @after_a_flag
// CHECK-NOT: bulk_copy
// WHY: the kernel has flags
func.func @after_a_flag(%X: !tensor, %Flag: memref<1xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !tile
    %seen = tile.atomic add %zero, %Flag[%zero] order(acquire) : memref<1xi32>
    %rows = tile.slice %X[%n, %zero] dims [0, 1] : !tensor to !box
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      tile.copy %rows to %s : !box to !tile
    }
  }
  return
}
