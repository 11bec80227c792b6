// RUN: tile-opt %s --tile-lower-dynamic-tiles --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @checked_by_the_host
// CHECK: tile_machine.assume {{.*}} has room for 65536 of its elements
// CHECK: tile.kernel
// CHECK: %[[ROOM:.*]] = tile.alloc : memref<65536xf32, #shared>
// CHECK: %[[TILE:.*]] = tile.view %[[ROOM]] sizes(%{{.*}}) : {{.*}} to memref<?x4xf32, #shared>
// CHECK: tile.fill %[[TILE]]
func.func @checked_by_the_host(%n: i32, %x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %rows = tile.alloc_dynamic sizes(%n) : memref<?x4xf32, #tile.scope<shared>>
    tile.fill %rows, %x : memref<?x4xf32, #tile.scope<shared>>
  }
  return
}

// CHECK-LABEL: @bounded
// CHECK-NOT: tile_machine.assume
// CHECK: tile.alloc : memref<28xf32, #shared>
func.func @bounded() {
  tile.kernel (%b) in (8) threads(32) {
    %rows = tile.alloc_dynamic sizes(%b) : memref<?x4xf32, #tile.scope<shared>>
  }
  return
}

// -----

func.func @from_data(%N: memref<i32>) {
  tile.kernel (%b) in (1) threads(32) {
    %n = tile.load %N[] : memref<i32>
    // expected-error @+1 {{must follow from the program's parameters, or have a bound}}
    %rows = tile.alloc_dynamic sizes(%n) : memref<?xf32, #tile.scope<shared>>
  }
  return
}
