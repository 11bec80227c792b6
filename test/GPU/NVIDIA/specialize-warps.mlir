// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-specialize-warps | FileCheck %s
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=specialize" --tile-gpu-specialize-warps \
// RUN:   | FileCheck %s --check-prefix=OFF

// OFF-NOT: tile.partition

!tensor = memref<640x64xf16>
!stages = memref<3x64x64xf16, #tile.scope<shared>>
!box = !tile.slice<64x64xf16>
!variable = memref<i32, #tile.scope<local>>

// CHECK-LABEL: @two_warpgroups
// CHECK: threads(256)
// CHECK: %[[RING:.*]] = tile_machine.ring
// CHECK-NEXT: tile.partition warps(8 to 12) role("producer")
// CHECK-NEXT: tile_nvidia.set_registers 40
// CHECK-NEXT: tile.partition warps(8 to 9)
// CHECK-NEXT: %[[ELECTED:.*]] = tile_nvidia.elect
// CHECK-NEXT: scf.if %[[ELECTED]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: ring_acquire %[[RING]]
// CHECK: bulk_copy
// CHECK-NEXT: ring_commit %[[RING]]
// CHECK-NEXT: }
// CHECK: tile.partition warps(0 to 8) role("consumer")
// CHECK-NEXT: tile_nvidia.set_registers 232 increase
// CHECK: scf.for
// CHECK-NEXT: ring_wait %[[RING]]
// CHECK: ring_release %[[RING]]
// CHECK: tile.extra_warps = 4
func.func @two_warpgroups(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(256) {
    %f = tile.alloc : memref<128xf32, #tile.scope<local>>
    %first = arith.constant 1.0 : f32
    tile.store %first, %f[%n] : memref<128xf32, #tile.scope<local>>
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %zero to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      %from = tile.slice %A[%k, %zero] dims [0, 1] : !tensor to !box
      %to = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
      tile_machine.bulk_copy %from to %to : !box to !box
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %x = tile.load %a[%stage, %zero, %zero] : !stages
      tile.store %x, %Y[%k, %zero] : !tensor
      tile_machine.ring_release %ring
    }
    %last = tile.load %f[%one] : memref<128xf32, #tile.scope<local>>
    %half = arith.truncf %last : f32 to f16
    tile.store %half, %Y[%n, %n] : !tensor
  }
  return
}

// Several blocks fit a multiprocessor, and one warp takes the least from them.
// CHECK-LABEL: @small
// CHECK-NOT: set_registers
// CHECK: tile.partition warps(4 to 5) role("producer")
// CHECK-NOT: set_registers
// CHECK: tile.extra_warps = 1 : i32, tile.min_blocks = 2
func.func @small(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %zero to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      %from = tile.slice %A[%k, %zero] dims [0, 1] : !tensor to !box
      %to = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
      tile_machine.bulk_copy %from to %to : !box to !box
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %x = tile.load %a[%stage, %zero, %zero] : !stages
      tile.store %x, %Y[%k, %zero] : !tensor
      tile_machine.ring_release %ring
    }
  }
  return
}

// The ring leaves the outer loop. The producer repeats the variable, but not what only the consumer carries.
// CHECK-LABEL: @outer_loop
// CHECK: tile_machine.ring
// CHECK-NEXT: role("producer")
// CHECK: %[[ROW:.*]] = tile.alloc : memref<i32
// CHECK-NOT: thread_id
// CHECK: scf.for
// CHECK: %[[COUNT:.*]] = tile.load %arg2
// CHECK: scf.for %{{.*}} to %[[COUNT]]
// CHECK: bulk_copy
// CHECK: tile.store %{{.*}}, %[[ROW]][]
// CHECK: role("consumer")
// CHECK: thread_id
// CHECK-NOT: bulk_copy
func.func @outer_loop(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %row = tile.alloc : !variable
    tile.store %zero, %row[] : !variable
    %thread = tile.thread_id 0
    %sum = scf.for %i = %zero to %n step %one iter_args(%own = %thread) -> i32 : i32 {
      %count = tile.load %Counts[%i] : memref<4xi32>
      %top = tile.load %row[] : !variable
      %a = tile.alloc : !stages
      %ring = tile_machine.ring %a : !stages
      scf.for %k = %zero to %count step %one : i32 {
        %free = tile_machine.ring_acquire %ring
        %from = tile.slice %A[%top, %zero] dims [0, 1] : !tensor to !box
        %to = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
        tile_machine.bulk_copy %from to %to : !box to !box
        tile_machine.ring_commit %ring
        %stage = tile_machine.ring_wait %ring
        %x = tile.load %a[%stage, %zero, %zero] : !stages
        tile.store %x, %Y[%k, %zero] : !tensor
        tile_machine.ring_release %ring
      }
      %next = arith.addi %top, %count : i32
      tile.store %next, %row[] : !variable
      %more = arith.addi %own, %thread : i32
      scf.yield %more : i32
    }
  }
  return
}

// A tile that is first used after the ring takes its bytes, and a write to the source may follow too.
// CHECK-LABEL: @later_tile
// CHECK: role("producer")
func.func @later_tile(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %zero to %n step %one : i32 {
      %free = tile_machine.ring_acquire %ring
      %from = tile.slice %A[%k, %zero] dims [0, 1] : !tensor to !box
      %to = tile.slice %a[%free, %zero, %zero] dims [1, 2] : !stages to !box
      tile_machine.bulk_copy %from to %to : !box to !box
      tile_machine.ring_commit %ring
      %stage = tile_machine.ring_wait %ring
      %x = tile.load %a[%stage, %zero, %zero] : !stages
      tile.store %x, %Y[%k, %zero] : !tensor
      tile_machine.ring_release %ring
    }
    %after = tile.alloc : memref<55000xi32, #tile.scope<shared>>
    tile.store %n, %after[%n] : memref<55000xi32, #tile.scope<shared>>
    %y = tile.load %Y[%n, %n] : !tensor
    tile.store %y, %A[%n, %n] : !tensor
  }
  return
}
