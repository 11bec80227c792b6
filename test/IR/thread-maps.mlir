// RUN: tile-opt %s --split-input-file --verify-diagnostics --verify-roundtrip | FileCheck %s

// CHECK-LABEL: func.func @maps
// CHECK: tile.thread_map %{{.*}} : memref<4xf32, #fragment> over [4] replicas 2 {
// CHECK-NEXT: ^bb0(%{{.*}}: i32, %[[REPLICA:.*]]: i32):
// CHECK-NEXT: tile.owner %[[REPLICA]]
// CHECK: tile.thread_map over [4] {
func.func @maps() {
  tile.kernel (%bx) in (1) threads(32) {
    %held = tile.alloc : memref<4xf32, #tile.scope<fragment>>
    tile.thread_map %held : memref<4xf32, #tile.scope<fragment>> over [4] replicas 2 {
    ^bb0(%i: i32, %replica: i32):
      tile.owner %replica
    }
    tile.parallel (%at) in (4) {
      tile.thread_map over [4] {
      ^bb0(%i: i32):
        tile.owner %i
      }
    }
  }
  return
}

// -----

func.func @of_nothing() {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{must name a fragment, or be the only one that stands directly in a 'tile.parallel'}}
    tile.thread_map over [4] {
    ^bb0(%i: i32):
      tile.owner %i
    }
  }
  return
}

// -----

func.func @of_a_tensor(%X: memref<4xf32>) {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{expects a fragment of 4, but its operand is a global buffer of 4}}
    tile.thread_map %X : memref<4xf32> over [4] {
    ^bb0(%i: i32):
      tile.owner %i
    }
  }
  return
}

// -----

func.func @too_large() {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%at) in (4) {
      // expected-error @below {{expects 0 to 2^24 elements in all its replicas}}
      tile.thread_map over [16777217] {
      ^bb0(%i: i32):
        tile.owner %i
      }
    }
  }
  return
}

// -----

func.func @no_replica() {
  tile.kernel (%bx) in (1) threads(32) {
    tile.parallel (%at) in (4) {
      // expected-error @below {{expects a region that takes 2 of i32, and ends with 'tile.owner'}}
      tile.thread_map over [4] replicas 2 {
      ^bb0(%i: i32):
        tile.owner %i
      }
    }
  }
  return
}

// -----

func.func @run_time_value() {
  tile.kernel (%bx) in (4) threads(32) {
    tile.parallel (%at) in (4) {
      // expected-error @below {{a layout must give its threads by arithmetic on its indices and on constants alone}}
      tile.thread_map over [4] {
      ^bb0(%i: i32):
        tile.owner %bx
      }
    }
  }
  return
}
