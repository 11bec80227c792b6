// RUN: tile-opt %s --tile-set-target=target=cuda --tile-gpu-select-copies --tile-gpu-split-live-ranges \
// RUN:   --tile-gpu-raise-copies --tile-gpu-plan-pipelines --tile-gpu-lower-rings \
// RUN:   --tile-gpu-allocate-shared --tile-insert-barriers | FileCheck %s

// The passes of a pipeline together, and the barriers that it then needs.

!row = memref<128xf32, #tile.scope<shared>>
!tensor = memref<9x128xf32>

// CHECK-LABEL: @three_stages
// CHECK: %[[S:.*]] = tile.alloc offset(0) : memref<3x128xf32, #shared>
// CHECK: scf.for
// CHECK:   tile_machine.copy_element {{.*}} async
// CHECK:   tile_nvidia.async_commit
// CHECK-NOT: tile.barrier
// CHECK: scf.for
// CHECK-NEXT: tile_nvidia.async_wait 1
// CHECK-NEXT: tile.barrier
// CHECK:   tile_machine.copy_element {{.*}} async
// CHECK:   tile_nvidia.async_commit
// CHECK-NOT: tile.barrier
// CHECK:   tile.load %[[S]]
func.func @three_stages(%X: !tensor, %Y: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !row
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      tile.parallel (%i) in (128) {
        %x = tile.load %X[%k, %i] : !tensor
        tile.store %x, %s[%i] : !row
      }
      tile.parallel (%i) in (128) {
        %y = tile.load %s[%i] : !row
        tile.store %y, %Y[%k, %i] : !tensor
      }
    }
  }
  return
}

// The stages are told apart from any first trip, and through a slice.
// CHECK-LABEL: @slices_of_stages
// CHECK-NOT: tile.barrier
// CHECK: tile_nvidia.async_wait 1
// CHECK-NEXT: tile.barrier
// CHECK-NOT: tile.barrier
// CHECK: return
func.func @slices_of_stages(%X: !tensor, %first: i64, %n: i64) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !row
    %f = tile.alloc : memref<128xf32, #tile.scope<fragment>>
    tile.pipelined %k = %first to %n stages(3) : i64 {
      %row = tile.slice %X[%k : i64, %zero] dims [1] : !tensor to !tile.slice<128xf32>
      tile.copy %row to %s : !tile.slice<128xf32> to !row
      tile.parallel (%i) in (128) {
        %y = tile.load %s[%i] : !row
        tile.store %y, %f[%i] : memref<128xf32, #tile.scope<fragment>>
      }
    }
  }
  return
}

// The first copies of the next run overwrite what the last trip read.
// CHECK-LABEL: @run_again
// CHECK: scf.for
// CHECK: tile.barrier
// CHECK-NEXT: scf.for
// CHECK: tile_machine.copy_element {{.*}} async
// CHECK: tile_nvidia.async_wait 0
func.func @run_again(%X: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !row
    scf.for %run = %zero to %n step %one : i32 {
      tile.pipelined %k = %zero to %n stages(2) : i32 {
        %row = tile.slice %X[%k, %zero] dims [1] : !tensor to !tile.slice<128xf32>
        tile.copy %row to %s : !tile.slice<128xf32> to !row
        %y = tile.load %s[%run] : !row
        %is_number = arith.cmpf oeq, %y, %y : f32
        tile.assert %is_number, "a number"
      }
    }
  }
  return
}

// The second life takes the bytes of the first, once all threads have read them.
// CHECK-LABEL: @two_lives
// CHECK: %[[FIRST:.*]] = tile.alloc offset(0)
// CHECK: tile.load %[[FIRST]]
// CHECK: %[[SECOND:.*]] = tile.alloc offset(0)
// CHECK-NEXT: tile.barrier
// CHECK: tile.store %{{.*}}, %[[SECOND]]
func.func @two_lives(%Y: !tensor, %x: f32, %n: i32) {
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !row
    tile.parallel (%i) in (128) {
      tile.store %x, %s[%i] : !row
    }
    %y = tile.load %s[%n] : !row
    tile.parallel (%i) in (128) {
      tile.store %y, %s[%i] : !row
    }
  }
  return
}
