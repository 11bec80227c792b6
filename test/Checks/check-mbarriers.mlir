// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-check-mbarriers

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @any_index(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.mbarriers %b arrivals [32, 32] : !barriers
    tile.mbarrier_arrive %b[%i] : !barriers
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @undeclared(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    // expected-error @below {{holds no memory barriers}}
    tile.mbarrier_arrive %b[%i] : !barriers
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @past_the_end(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.mbarriers %b arrivals [32, 32] : !barriers
    %two = arith.constant 2 : i32
    // expected-error @below {{there is no barrier 2 in}}
    tile.mbarrier_arrive %b[%two] : !barriers
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @read(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.mbarriers %b arrivals [32, 32] : !barriers
    // expected-error @below {{threads can only arrive and wait at it}}
    %x = tile.load %b[%i] : !barriers
  }
  return
}

// -----

!barriers = memref<2xi64, #tile.scope<shared>>
!tile = memref<4xf32, #tile.scope<shared>>

func.func @grid(%X: memref<4xf32>, %Y: memref<8xf32>, %i: i32) {
  tile.kernel (%bx) in (1) threads(32) {
    %b = tile.alloc : !barriers
    %s = tile.alloc : !tile
    tile.grid_barrier
    // expected-error @below {{not supported in a kernel that waits for its whole grid}}
    tile.mbarriers %b arrivals [32, 32] : !barriers
  }
  return
}
