// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-plan-pipelines | FileCheck %s

!tensor = memref<640x64xf16>
!tile = memref<64x64xf16, #tile.scope<shared>>
!box = !tile.slice<64x64xf16>
!sum = memref<64x64xf32, #tile.scope<fragment>>

// CHECK-LABEL: @operands_share_a_ring
// CHECK: %[[RING:.*]] = tile_machine.ring %[[A:.*]], %[[B:.*]] : memref<3x64x64xf16, #shared>, memref<3x64x64xf16, #shared>
// CHECK: %[[FREE:.*]] = tile_machine.ring_acquire %[[RING]]
// CHECK: %[[TO_A:.*]] = tile.slice %[[A]][%[[FREE]],
// CHECK-NEXT: tile_machine.bulk_copy %{{.*}} to %[[TO_A]]
// CHECK: %[[TO_B:.*]] = tile.slice %[[B]][%[[FREE]],
// CHECK-NEXT: tile_machine.bulk_copy %{{.*}} to %[[TO_B]]
// CHECK-NEXT: tile_machine.ring_commit %[[RING]]
// CHECK: %[[STAGE:.*]] = tile_machine.ring_wait %[[RING]]
// CHECK: tile.slice %[[A]][%[[STAGE]],
// CHECK: tile.gemm
// CHECK-NEXT: tile_machine.ring_release %[[RING]]
func.func @operands_share_a_ring(%A: !tensor, %B: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%x) in (1) threads(128) {
    %c = tile.alloc : !sum
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !tile
      %b = tile.alloc : !tile
      %left = tile.slice %A[%k, %zero] dims [0, 1] : !tensor to !box
      tile_machine.bulk_copy %left to %a : !box to !tile
      %right = tile.slice %B[%k, %zero] dims [0, 1] : !tensor to !box
      tile_machine.bulk_copy %right to %b : !box to !tile
      tile.gemm %a, %b, %c : !tile, !tile, !sum
    }
  }
  return
}

// The rings are in the order of their use, and not of their copies.
// CHECK-LABEL: @a_ring_for_each_user
// CHECK: %[[KEYS:.*]] = tile_machine.ring %{{.*}} : memref<2x64x64xf16, #shared>
// CHECK: %[[VALUES:.*]] = tile_machine.ring %{{.*}} : memref<2x64x64xf16, #shared>
// CHECK: tile_machine.ring_acquire %[[KEYS]]
// CHECK: tile.slice %arg0
// CHECK: tile_machine.ring_commit %[[KEYS]]
// CHECK-NEXT: tile_machine.ring_acquire %[[VALUES]]
// CHECK: tile.slice %arg1
// CHECK: tile_machine.ring_commit %[[VALUES]]
// CHECK: tile_machine.ring_wait %[[KEYS]]
// CHECK: tile.gemm
// CHECK-NEXT: tile_machine.ring_release %[[KEYS]]
// CHECK-NEXT: tile_machine.ring_wait %[[VALUES]]
// CHECK: tile.gemm
// CHECK-NEXT: tile_machine.ring_release %[[VALUES]]
func.func @a_ring_for_each_user(%K: !tensor, %V: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%x) in (1) threads(128) {
    %q = tile.alloc : !tile
    %c = tile.alloc : !sum
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %keys = tile.alloc : !tile
      %values = tile.alloc : !tile
      %second = tile.slice %V[%k, %zero] dims [0, 1] : !tensor to !box
      tile_machine.bulk_copy %second to %values : !box to !tile
      %first = tile.slice %K[%k, %zero] dims [0, 1] : !tensor to !box
      tile_machine.bulk_copy %first to %keys : !box to !tile
      tile.gemm %q, %keys, %c : !tile, !tile, !sum
      tile.gemm %q, %values, %c : !tile, !tile, !sum
    }
  }
  return
}

// A write to a tensor that may be the source must wait for the copy too.
// CHECK-LABEL: @in_place
// CHECK: tile_machine.ring_wait
// CHECK-NEXT: tile.store
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile_machine.ring_release
func.func @in_place(%X: !tensor, %Y: !tensor {tile.in_place = array<i32: 0>}, %n: i32, %h: f16) {
  %zero = arith.constant 0 : i32
  tile.kernel (%x) in (1) threads(128) {
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %s = tile.alloc : !tile
      %rows = tile.slice %X[%k, %zero] dims [0, 1] : !tensor to !box
      tile_machine.bulk_copy %rows to %s : !box to !tile
      tile.store %h, %Y[%k, %zero] : !tensor
      %y = tile.load %s[%zero, %zero] : !tile
      tile.store %y, %Y[%k, %n] : !tensor
    }
  }
  return
}

// CHECK-LABEL: @unused_tile
// CHECK-NOT: tile_machine.ring
// CHECK: tile_machine.bulk_copy
func.func @unused_tile(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%x) in (1) threads(128) {
    tile.pipelined %k = %zero to %n stages(2) : i32 {
      %s = tile.alloc : !tile
      %rows = tile.slice %X[%k, %zero] dims [0, 1] : !tensor to !box
      tile_machine.bulk_copy %rows to %s : !box to !tile
    }
  }
  return
}
