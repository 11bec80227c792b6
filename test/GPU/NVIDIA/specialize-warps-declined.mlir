// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-specialize-warps \
// RUN:   --remarks-filter=tile -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t

// A ring that is declined stays as it is, with a remark.
// IR-NOT: tile.partition {{.*}} role
// IR-NOT: extra_warps

!tensor = memref<640x64xf16>
!stages = memref<3x64x64xf16, #tile.scope<shared>>
!box = !tile.slice<64x64xf16>
!variable = memref<i32, #tile.scope<local>>

// CHECK: the block's threads are not whole warps
func.func @part_of_a_warp(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(100) {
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

// CHECK: the block has no room for more threads
func.func @largest_block(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(1024) {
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

// CHECK: each thread needs about 168 registers, and would have 160
func.func @large_fragments(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(384) {
    %f = tile.alloc : memref<136xf32, #tile.scope<local>>
    %first = arith.constant 1.0 : f32
    tile.store %first, %f[%n] : memref<136xf32, #tile.scope<local>>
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
    %last = tile.load %f[%one] : memref<136xf32, #tile.scope<local>>
    %half = arith.truncf %last : f32 to f16
    tile.store %half, %Y[%n, %n] : !tensor
  }
  return
}

// CHECK: a multiprocessor would hold one block instead of 2
func.func @two_blocks(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(256) {
    %f = tile.alloc : memref<64xf32, #tile.scope<local>>
    %first = arith.constant 1.0 : f32
    tile.store %first, %f[%n] : memref<64xf32, #tile.scope<local>>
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
    %last = tile.load %f[%one] : memref<64xf32, #tile.scope<local>>
    %half = arith.truncf %last : f32 to f16
    tile.store %half, %Y[%n, %n] : !tensor
  }
  return
}

// CHECK: its stages would be filled from the kernel's start
func.func @earlier_tile(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %before = tile.alloc : memref<55000xi32, #tile.scope<shared>>
    tile.store %n, %before[%n] : memref<55000xi32, #tile.scope<shared>>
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

// CHECK: the kernel's threads signal or wait for others
func.func @acquires(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %old = tile.atomic add %one, %Counts[%zero] order(acquire) : memref<4xi32>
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

// CHECK: they depend on code that only some of the block's warps run
func.func @own_partition(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    tile.partition warps(0 to 2) {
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
  }
  return
}

// CHECK: they depend on {{.*}}, which the block's threads write
func.func @count_in_a_tile(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %counts = tile.alloc : memref<4xi32, #tile.scope<shared>>
    tile.store %n, %counts[%n] : memref<4xi32, #tile.scope<shared>>
    %count = tile.load %counts[%zero] : memref<4xi32, #tile.scope<shared>>
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %zero to %count step %one : i32 {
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

// CHECK: they depend on {{.*}}, which the kernel may write
func.func @count_is_written(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %count = tile.load %Counts[%zero] : memref<4xi32>
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %zero to %count step %one : i32 {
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
    tile.store %zero, %Counts[%zero] : memref<4xi32>
  }
  return
}

// CHECK: they depend on what the block's threads compute
func.func @count_from_a_thread(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %count = tile.thread_id 0
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %zero to %count step %one : i32 {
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

// CHECK: they depend on a floating-point product
func.func @count_from_floats(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %x0 = arith.sitofp %n : i32 to f32
    %square = arith.mulf %x0, %x0 : f32
    %count = arith.fptosi %square : f32 to i32
    %a = tile.alloc : !stages
    %ring = tile_machine.ring %a : !stages
    scf.for %k = %zero to %count step %one : i32 {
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

// CHECK: the kernel may write {{.*}} before they read it
func.func @source_is_written(%A: !tensor, %Y: !tensor, %Counts: memref<4xi32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %y = tile.load %Y[%n, %n] : !tensor
    tile.store %y, %A[%n, %n] : !tensor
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
