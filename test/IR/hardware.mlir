// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

// CHECK-LABEL: @round_trip
// CHECK: tile.mbarriers %[[B:.*]] arrivals [32, 1] :
// CHECK: tile.tma_copy %arg0 to %[[S:.*]] on %[[B]][%arg1] : {{.*}} evict(first) :
// CHECK: tile.mbarrier_arrive %[[B]][%arg1] after_copies :
// CHECK: tile.mbarrier_commit %[[B]][%arg1] :
// CHECK: tile.mbarrier_wait %[[B]][%arg1] parity(%arg1) :
// CHECK: tile.tma_copy %[[S]] to %arg0 :
// CHECK: tile.tma_store_wait read
// CHECK: tile.cp_async %arg0 to %[[S]] if(%arg2) :
// CHECK: tile.cp_async_commit
// CHECK: tile.cp_async_wait 1
// CHECK: tile.wait_gemms 2
// CHECK: tile.set_max_registers 240 increase
// CHECK: tile.fence_proxy_async
// CHECK: tile.pdl trigger
// CHECK: tile.barrier id(1) threads(64) arrive
func.func @round_trip(%X: memref<4xf32>, %i: i32, %inside: i1) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.mbarriers %b arrivals [32, 1] : !barriers
    tile.tma_copy %X to %s on %b[%i] : !barriers evict(first) : memref<4xf32> to !tile
    tile.mbarrier_arrive %b[%i] after_copies : !barriers
    tile.mbarrier_commit %b[%i] : !barriers
    tile.mbarrier_wait %b[%i] parity(%i) : !barriers
    tile.tma_copy %s to %X : !tile to memref<4xf32>
    tile.tma_store_wait read
    tile.cp_async %X to %s if(%inside) : memref<4xf32> to !tile
    tile.cp_async_commit
    tile.cp_async_wait 1
    tile.wait_gemms 2
    tile.set_max_registers 240 increase
    tile.fence_proxy_async
    tile.pdl trigger
    tile.barrier id(1) threads(64) arrive
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @not_barriers(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{a whole shared tile of i64 with one dimension}}
    tile.mbarrier_arrive %s[%i] : !tile
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @in_parallel(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.parallel (%j) in (4) {
      // expected-error @below {{cannot be inside a parallel loop, whose}}
      tile.mbarrier_arrive %b[%i] : !barriers
    }
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @store_in_parallel(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.parallel (%j) in (4) {
      // expected-error @below {{cannot be inside a parallel loop}}
      tile.tma_copy %s to %X : !tile to memref<4xf32>
    }
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @too_few_counts(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{for each of its 2 barriers, but got 1}}
    tile.mbarriers %b arrivals [1] : !barriers
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @no_arrivals(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{expects from 1 to 1048575 arrivals, but got 0}}
    tile.mbarriers %b arrivals [1, 0] : !barriers
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @two_tiles(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{a tensor on one side and a shared tile on the other}}
    tile.tma_copy %s to %s : !tile to !tile
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @load_without_barrier(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{expects a memory barrier for a load}}
    tile.tma_copy %X to %s : memref<4xf32> to !tile
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @store_with_barrier(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{takes no memory barrier for a store}}
    tile.tma_copy %s to %X on %b[%i] : !barriers : !tile to memref<4xf32>
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @two_shapes(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{the same shape, but got 4 and 8}}
    tile.tma_copy %s to %Y : !tile to memref<8xf32>
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @copy_to_tensor(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{expects to copy from a tensor to a shared tile}}
    tile.cp_async %s to %X : !tile to memref<4xf32>
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @two_sizes(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{with the same constant size and type}}
    tile.cp_async %Y to %s : memref<8xf32> to !tile
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @arrive_without_count(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{needs a thread count to arrive without waiting}}
    tile.barrier id(1) arrive
  }
  return
}
