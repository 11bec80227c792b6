// RUN: tile-opt %s --tile-set-target=target=nvvm --tile-insert-barriers --verify-diagnostics | FileCheck %s

!tile = memref<64xi32, #tile.scope<shared>>

// The fill is ordered before the whole handoff, and nothing within it.
// CHECK-LABEL: @siblings
// CHECK: tile.fill
// CHECK-NEXT: tile.barrier{{$}}
// CHECK-NOT: tile.barrier{{$}}
// CHECK: return
func.func @siblings(%Y: memref<64xi32>) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !tile
    %t = tile.thread_id 0
    tile.fill %s, %c0 : !tile
    tile.partition warps(0 to 1) {
      tile.barrier id(1) threads(64)
    }
    tile.partition warps(1 to 2) {
      tile.store %t, %s[%t] : !tile
      tile.barrier id(1) threads(64)
      tile.barrier id(2) threads(64)
    }
    tile.partition warps(0 to 1) {
      %x = tile.load %s[%c0] : !tile
      tile.barrier id(2) threads(64)
      tile.store %x, %Y[%t] : memref<64xi32>
    }
  }
  return
}

// CHECK-LABEL: @one_role_in_two_statements
// CHECK: tile.partition warps(1 to 3) {
// CHECK-NEXT: tile.store
// CHECK-NEXT: }
// CHECK-NEXT: tile.partition warps(1 to 3) {
// CHECK-NEXT: tile.barrier{{$}}
// CHECK-NEXT: tile.load
func.func @one_role_in_two_statements(%Y: memref<96xi32>) {
  %c32 = arith.constant 32 : i32
  tile.kernel (%b) in (1) threads(96) {
    %s = tile.alloc : !tile
    %t = tile.thread_id 0
    %rank = arith.subi %t, %c32 : i32
    tile.partition warps(0 to 1) {
      tile.barrier id(1) threads(96)
    }
    tile.partition warps(1 to 3) {
      tile.store %t, %s[%rank] : !tile
    }
    tile.partition warps(1 to 3) {
      %x = tile.load %s[%c32] : !tile
      tile.barrier id(1) threads(96)
      tile.store %x, %Y[%t] : memref<96xi32>
    }
  }
  return
}

// Each trip's handoff is complete, so the next trip's write waits for the read.
// CHECK-LABEL: @trips
// CHECK: scf.for
// CHECK-NEXT: tile.barrier{{$}}
// CHECK-NOT: tile.barrier{{$}}
// CHECK: return
func.func @trips(%Y: memref<64xi32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !tile
    %t = tile.thread_id 0
    scf.for %k = %c0 to %n step %c1 : i32 {
      tile.partition warps(0 to 1) {
        tile.store %k, %s[%t] : !tile
        tile.barrier id(1) threads(64)
      }
      tile.partition warps(1 to 2) {
        tile.barrier id(1) threads(64)
        %x = tile.load %s[%c0] : !tile
        tile.store %x, %Y[%t] : memref<64xi32>
      }
    }
  }
  return
}

func.func @all_threads_between_the_signals(%Y: memref<64xi32>) {
  %c0 = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(64) {
    %s = tile.alloc : !tile
    %t = tile.thread_id 0
    tile.partition warps(0 to 1) {
      // expected-note @below {{it must follow this one}}
      tile.store %t, %s[%t] : !tile
      tile.barrier id(1) threads(64)
    }
    // expected-warning @below {{needs a barrier for all threads, which those that are waiting for a signal cannot reach}}
    %x = tile.load %s[%c0] : !tile
    tile.partition warps(1 to 2) {
      tile.barrier id(1) threads(64)
      tile.store %x, %Y[%t] : memref<64xi32>
    }
  }
  return
}
