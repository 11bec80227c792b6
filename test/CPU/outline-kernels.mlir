// RUN: tile-opt %s --split-input-file --tile-cpu-outline-kernels | FileCheck %s

// A kernel takes only the parameters that it uses. The small tile goes on the stack.
// CHECK-LABEL: func private @grid_blocks(
// CHECK: %[[LARGE:.*]] = memref.view %arg3{{.*}} to memref<1024xi32>
// CHECK: scf.for %[[BLOCK:.*]] = %arg1 to %arg2
// CHECK: %[[X:.*]] = arith.remsi %[[BLOCK]], %c4_i64
// CHECK: %[[BX:.*]] = arith.trunci %[[X]]
// CHECK: %[[SMALL:.*]] = memref.alloca() {{.*}} : memref<16xi32
// CHECK: tile_machine.write %[[BX]], %[[SMALL]]
// CHECK: tile_machine.write %[[BX]], %[[LARGE]]
// CHECK-LABEL: func @grid_kernel(
// CHECK: tile_machine.launch @grid_blocks(%arg0) blocks(%c12_i64) scratch(4160)
// CHECK-LABEL: func @grid(
// CHECK-SAME: tile.host
// CHECK: call @grid_kernel(%arg0)
func.func @grid(%X: memref<12xi32>, %unused: f32) {
  tile.kernel (%bx, %by) in (4, 3) threads(32) {
    %small = tile.alloc : memref<16xi32, #tile.scope<fragment>>
    %large = tile.alloc : memref<1024xi32, #tile.scope<shared>>
    tile_machine.write %bx, %small[%by : i32] : i32, memref<16xi32, #tile.scope<fragment>>
    tile_machine.write %bx, %large[%by : i32] : i32, memref<1024xi32, #tile.scope<shared>>
    tile_machine.write %bx, %X[%by : i32] : i32, memref<12xi32>
  }
  return
}

// -----

// One short block needs no launch. A fence completes its streaming write.
// CHECK-NOT: @lone_blocks
// CHECK-LABEL: func @lone_kernel(
// CHECK: tile_machine.write
// CHECK-NEXT: tile_machine.fence
func.func @lone(%X: memref<8xf32>, %x: f32) {
  tile.kernel (%bx) in (1) threads(32) {
    tile_machine.write %x, %X[%bx : i32] aligned streaming : f32, memref<8xf32>
  }
  return
}

// -----

// The block records the assert's number, and the program has its message.
// CHECK-LABEL: func private @asserts_blocks(
// CHECK: tile_machine.update exchange %c1_i32, %arg1
// CHECK-LABEL: func @asserts(
// CHECK: %[[STATUS:.*]] = call @asserts_kernel
// CHECK: arith.cmpi eq, %[[STATUS]], %c1_i32
// CHECK: tile_machine.require %{{.*}}, "100%% wrong"
func.func @asserts(%holds: i1) {
  tile.kernel (%bx) in (1) threads(32) {
    tile.assert %holds, "100% wrong"
  }
  return
}
