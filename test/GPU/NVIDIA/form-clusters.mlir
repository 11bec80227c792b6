// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-form-clusters --remarks-filter=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=multicast" --tile-gpu-form-clusters | FileCheck %s --check-prefix=OFF

// OFF-NOT: cluster_

!tensor = memref<64x64x128x64xf16>
!stages = memref<2x128x64xf16, #tile.scope<shared>>
!box = !tile.slice<128x64xf16>
!c = memref<128x128xf32, #tile.scope<fragment>>
!small = memref<64x128xf32, #tile.scope<fragment>>
!half = !tile.slice<64x64xf16>
!variable = memref<i32, #tile.scope<local>>

// CHECK-LABEL: @pairs
// CHECK: tile.kernel (%[[BX:.*]], %[[PAIR:.*]]) in (16, 16)
// CHECK: %[[RANK:.*]] = tile_nvidia.cluster_rank of(2)
// CHECK: %[[FIRST:.*]] = arith.muli %[[PAIR]], %c2_i32
// CHECK: %[[BY:.*]] = arith.addi %[[FIRST]], %[[RANK]]
// CHECK: tile.slice %arg0[%[[BY]],
// CHECK: bulk_copy %{{[^ ]*}} to %{{[^ ]*}} :
// CHECK: tile.slice %arg0[%[[BX]],
// CHECK: bulk_copy {{.*}} multicast
// CHECK: tile.cluster_size = 2 {{.*}} tile.panel = 2
// REMARK: two neighbours along by form a cluster
func.func @pairs(%A: !tensor, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %a = tile.alloc : !stages
    %b = tile.alloc : !stages
    %ring = tile_machine.ring %a, %b : !stages, !stages
    tile.partition warps(4 to 5) role("producer") {
      scf.for %k = %zero to %n step %one : i32 {
        %free = tile_machine.ring_acquire %ring
        %rows = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %a_free = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %rows to %a_free : !box to !box
        %columns = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %b_free = tile.slice %b[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %columns to %b_free : !box to !box
        tile_machine.ring_commit %ring
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      %c = tile.alloc : !c
      %left = tile.slice %a[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      %right = tile.slice %b[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      tile.gemm %left, %right, %c transpose_b : !box, !box, !c
    }
  } {tile.extra_warps = 1 : i32, tile.panel = 3 : i32}
  return
}

// CHECK-LABEL: @persistent
// CHECK: %[[TILES:.*]] = arith.muli %arg1, %[[ROWS:[0-9]+]]
// CHECK: %[[HALF:.*]] = arith.divsi %[[ROWS]], %c2_i32
// CHECK: in (%arg1, %[[HALF]])
// CHECK: %[[PAIRS:.*]] = arith.divsi %[[TILES]], %c2_i32
// CHECK: scf.for %{{.*}} to %[[PAIRS]]
// CHECK: %[[PAIR:.*]] = tile_machine.locate_tile {{.*}} dim(1) panel(4)
// CHECK: arith.muli %[[PAIR]], %c2_i32
// CHECK: multicast
func.func @persistent(%A: !tensor, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %even = arith.muli %n, %two : i32
  %tiles = arith.muli %n, %even : i32
  tile.kernel (%x, %y) in (%n, %even) threads(128) {
    %a = tile.alloc : !stages
    %b = tile.alloc : !stages
    %ring = tile_machine.ring %a, %b : !stages, !stages
    tile.partition warps(4 to 5) role("producer") {
      %block, %blocks = tile_machine.resident_block
      scf.for %tile = %block to %tiles step %blocks : i32 {
        %bx = tile_machine.locate_tile %tile in(%n, %even : i32, i32) dim(0) panel(8) : i32
        %by = tile_machine.locate_tile %tile in(%n, %even : i32, i32) dim(1) panel(8) : i32
        scf.for %k = %zero to %n step %one : i32 {
          %free = tile_machine.ring_acquire %ring
          %rows = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
          %a_free = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
          tile_machine.bulk_copy %rows to %a_free : !box to !box
          %columns = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
          %b_free = tile.slice %b[%free, %zero, %zero] dims [1, 2] : !stages to !box
          tile_machine.bulk_copy %columns to %b_free : !box to !box
          tile_machine.ring_commit %ring
        }
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      %c = tile.alloc : !c
      %left = tile.slice %a[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      %right = tile.slice %b[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      tile.gemm %left, %right, %c transpose_b : !box, !box, !c
    }
  } {tile.extra_warps = 1 : i32}
  return
}

// CHECK-LABEL: @small_grid
// CHECK-NOT: cluster_
// REMARK: each block loads all of its own operands: the grid does not fill the GPU
func.func @small_grid(%A: !tensor, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%bx, %by) in (8, 16) threads(128) {
    %a = tile.alloc : !stages
    %b = tile.alloc : !stages
    %ring = tile_machine.ring %a, %b : !stages, !stages
    tile.partition warps(4 to 5) role("producer") {
      scf.for %k = %zero to %n step %one : i32 {
        %free = tile_machine.ring_acquire %ring
        %rows = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %a_free = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %rows to %a_free : !box to !box
        %columns = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %b_free = tile.slice %b[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %columns to %b_free : !box to !box
        tile_machine.ring_commit %ring
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      %c = tile.alloc : !c
      %left = tile.slice %a[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      %right = tile.slice %b[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      tile.gemm %left, %right, %c transpose_b : !box, !box, !c
    }
  } {tile.extra_warps = 1 : i32}
  return
}

// CHECK-LABEL: @small_tile
// CHECK-NOT: cluster_
// REMARK: each block loads all of its own operands: its GEMMs' results are smaller than 128 by 128
func.func @small_tile(%A: !tensor, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %a = tile.alloc : !stages
    %b = tile.alloc : !stages
    %ring = tile_machine.ring %a, %b : !stages, !stages
    tile.partition warps(4 to 5) role("producer") {
      scf.for %k = %zero to %n step %one : i32 {
        %free = tile_machine.ring_acquire %ring
        %rows = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %a_free = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %rows to %a_free : !box to !box
        %columns = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %b_free = tile.slice %b[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %columns to %b_free : !box to !box
        tile_machine.ring_commit %ring
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      %c = tile.alloc : !small
      %left = tile.slice %a[%zero, %zero, %zero] dims [1, 2] : !stages to !half
      %right = tile.slice %b[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      tile.gemm %left, %right, %c transpose_b : !half, !box, !small
    }
  } {tile.extra_warps = 1 : i32}
  return
}

// CHECK-LABEL: @short_loop
// CHECK-NOT: cluster_
// REMARK: each block loads all of its own operands: its pipelined loops have fewer than 8 trips
func.func @short_loop(%A: !tensor, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %a = tile.alloc : !stages
    %b = tile.alloc : !stages
    %ring = tile_machine.ring %a, %b : !stages, !stages
    tile.partition warps(4 to 5) role("producer") {
      scf.for %k = %zero to %seven step %one : i32 {
        %free = tile_machine.ring_acquire %ring
        %rows = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %a_free = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %rows to %a_free : !box to !box
        %columns = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %b_free = tile.slice %b[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %columns to %b_free : !box to !box
        tile_machine.ring_commit %ring
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      %c = tile.alloc : !c
      %left = tile.slice %a[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      %right = tile.slice %b[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      tile.gemm %left, %right, %c transpose_b : !box, !box, !c
    }
  } {tile.extra_warps = 1 : i32}
  return
}

// CHECK-LABEL: @odd_or_conditional
// CHECK-NOT: cluster_
// REMARK: each block loads all of its own operands: the number of blocks along bx is not known to be even, and neighbours along by have too few
func.func @odd_or_conditional(%A: !tensor, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%bx, %by) in (%n, 32) threads(128) {
    %a = tile.alloc : !stages
    %b = tile.alloc : !stages
    %ring = tile_machine.ring %a, %b : !stages, !stages
    tile.partition warps(4 to 5) role("producer") {
      scf.for %k = %zero to %n step %one : i32 {
        %free = tile_machine.ring_acquire %ring
        %rows = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %a_free = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %rows to %a_free : !box to !box
        %columns = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %b_free = tile.slice %b[%free, %zero, %zero] dims [1, 2] : !stages to !box
        scf.if %flag {
          tile_machine.bulk_copy %columns to %b_free : !box to !box
        }
        tile_machine.ring_commit %ring
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      %c = tile.alloc : !c
      %left = tile.slice %a[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      %right = tile.slice %b[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      tile.gemm %left, %right, %c transpose_b : !box, !box, !c
    }
  } {tile.extra_warps = 1 : i32}
  return
}

// CHECK-LABEL: @trips_through_a_variable
// CHECK-NOT: cluster_
// REMARK: each block loads all of its own operands: the trips of its loops may depend on bx, and the trips of its loops may depend on by
func.func @trips_through_a_variable(%A: !tensor, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %a = tile.alloc : !stages
    %b = tile.alloc : !stages
    %ring = tile_machine.ring %a, %b : !stages, !stages
    tile.partition warps(4 to 5) role("producer") {
      %count = tile.alloc : !variable
      tile.store %by, %count[] : !variable
      %is_first = arith.cmpi eq, %bx, %zero : i32
      scf.if %is_first {
        tile.store %n, %count[] : !variable
      }
      %trips = tile.load %count[] : !variable
      scf.for %k = %zero to %trips step %one : i32 {
        %free = tile_machine.ring_acquire %ring
        %rows = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %a_free = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %rows to %a_free : !box to !box
        %columns = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
        %b_free = tile.slice %b[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %columns to %b_free : !box to !box
        tile_machine.ring_commit %ring
      }
    }
    tile.partition warps(0 to 4) role("consumer") {
      %c = tile.alloc : !c
      %left = tile.slice %a[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      %right = tile.slice %b[%zero, %zero, %zero] dims [1, 2] : !stages to !box
      tile.gemm %left, %right, %c transpose_b : !box, !box, !c
    }
  } {tile.extra_warps = 1 : i32}
  return
}
