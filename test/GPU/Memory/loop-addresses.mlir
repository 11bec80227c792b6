// RUN: tile-opt %s --tile-gpu-outline-kernels | FileCheck %s

!halves = memref<8xf16, #tile.scope<local>>
!tile = memref<16384xf16, #tile.scope<shared>>

// What is fixed comes first, then what changes each trip, then the immediate.
// CHECK-LABEL: gpu.func @regrouped_kernel
// CHECK: scf.for %[[K:.*]] = %
// CHECK:   scf.for %[[PART:.*]] = %
// CHECK:     %[[FIXED:.*]] = arith.muli %{{.*}}, %c32_i32{{.*}} overflow<nsw>
// CHECK:     %[[TRIP:.*]] = arith.muli %[[K]], %c4096_i32{{.*}} overflow<nsw>
// CHECK:     %[[BASE:.*]] = arith.addi %[[FIXED]], %[[TRIP]] overflow<nsw>
// CHECK:     %[[IMMEDIATE:.*]] = arith.muli %[[PART]], %c512_i32{{.*}} overflow<nsw>
// CHECK:     %[[OFFSET:.*]] = arith.addi %[[BASE]], %[[IMMEDIATE]] overflow<nsw>
// CHECK:     tile_nvidia.load_matrix %{{.*}}[%[[OFFSET]]] to
func.func @regrouped() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c16 = arith.constant 16 : i32
  %c32 = arith.constant 32 : i32
  %c4096 = arith.constant 4096 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc offset(0) : !tile
    %a = tile.alloc : !halves
    %lane = tile.thread_id 0
    scf.for %k = %c0 to %c3 step %c1 : i32 {
      scf.for %part = %c0 to %c3 step %c1 : i32 {
        %stage = arith.muli %k, %c4096 overflow<nsw> : i32
        %below = arith.muli %part, %c16 overflow<nsw> : i32
        %row = arith.addi %lane, %below overflow<nsw> : i32
        %start = arith.muli %row, %c32 overflow<nsw> : i32
        %offset = arith.addi %stage, %start overflow<nsw> : i32
        tile_nvidia.load_matrix %s[%offset] to %a[%c0] count(4) : !tile, !halves
      } {tile.unroll}
    }
  }
  return
}

// With a term that may be negative, another order could overflow.
// CHECK-LABEL: gpu.func @signed_term_kernel
// CHECK-SAME: %[[SHIFT:[^:( ]*]]: i32
// CHECK: scf.for %[[K:.*]] = %
// CHECK:   %[[OFFSET:.*]] = arith.addi %[[K]], %[[SHIFT]] overflow<nsw>
// CHECK:   tile_nvidia.load_matrix %{{.*}}[%[[OFFSET]]] to
func.func @signed_term(%shift: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc offset(0) : !tile
    %a = tile.alloc : !halves
    scf.for %k = %c0 to %c3 step %c1 : i32 {
      %offset = arith.addi %k, %shift overflow<nsw> : i32
      tile_nvidia.load_matrix %s[%offset] to %a[%c0] count(4) : !tile, !halves
    }
  }
  return
}

// A pipeline carries its stage. A remainder by a power of two is cheap already.
// CHECK-LABEL: gpu.func @stages_kernel
// CHECK: scf.for %[[K:.*]] = %{{.*}} iter_args(%[[STAGE:.*]] = %c0_i32
// CHECK-NOT: arith.remsi %[[K]], %c3_i32
// CHECK:   %[[EVEN:.*]] = arith.remsi %[[K]], %c2_i32
// CHECK:   tile_nvidia.load_matrix %{{.*}}[%[[STAGE]]] to
// CHECK:   tile_nvidia.load_matrix %{{.*}}[%[[EVEN]]] to
// CHECK-DAG: %[[LAST:.*]] = arith.cmpi eq, %[[STAGE]], %c2_i32
// CHECK-DAG: %[[MORE:.*]] = arith.addi %[[STAGE]], %c1_i32
// CHECK:   %[[NEXT:.*]] = arith.select %[[LAST]], %c0_i32{{.*}}, %[[MORE]]
// CHECK:   scf.yield %[[NEXT]]
func.func @stages(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc offset(0) : !tile
    %a = tile.alloc : !halves
    scf.for %k = %c0 to %n step %c1 : i32 {
      tile_nvidia.async_wait 1
      %stage = arith.remsi %k, %c3 : i32
      %even = arith.remsi %k, %c2 : i32
      tile_nvidia.load_matrix %s[%stage] to %a[%c0] count(4) : !tile, !halves
      tile_nvidia.load_matrix %s[%even] to %a[%c0] count(4) : !tile, !halves
    }
  }
  return
}
