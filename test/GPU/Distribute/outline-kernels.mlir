// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target=target=cuda \
// RUN:   --tile-gpu-outline-kernels | FileCheck %s

// A kernel takes only the parameters that it uses, and shared memory in whole words.
// CHECK: gpu.module @kernels {
// CHECK-LABEL: gpu.func @two_kernel(%arg0: memref<64xi32>) kernel
// CHECK-SAME: known_block_size = array<i32: 32, 2, 1>
// CHECK: gpu.block_id y
// CHECK: memref.alloca() {alignment = 16 : i64} : memref<4xi32
// CHECK: gpu.thread_id y
// CHECK: gpu.barrier
// CHECK-LABEL: gpu.func @two_kernel_1(
// CHECK-LABEL: func.func @two(
// CHECK-SAME: %arg3: !tile.handle {tile.name = "context"}) -> i32
// CHECK: %[[BLOCKS:.*]] = arith.maxsi %arg1, %c0_i32
// CHECK: %[[X:.*]] = arith.extsi %[[BLOCKS]]
// CHECK: launch_gpu @kernels::@two_kernel(%arg0) on %arg3 grid(%[[X]], %c3_i64, %c1_i64)
// CHECK-SAME: threads [32, 2, 1] shared(136)
// CHECK: tile_machine.require
// CHECK: launch_gpu @kernels::@two_kernel_1(%arg0, %arg1)
func.func @two(%X: memref<64xi32>, %n: i32, %unused: f32) {
  %byte = arith.constant 1 : i8
  tile.kernel (%bx, %by) in (%n, 3) threads(32, 2) {
    %line = tile.alloc offset(128) : memref<5xi8, #tile.scope<shared>>
    %own = tile.alloc : memref<4xi32, #tile.scope<local>>
    %ty = tile.thread_id 1
    tile_machine.write %by, %own[%ty : i32] : i32, memref<4xi32, #tile.scope<local>>
    tile.barrier
    tile_machine.write %byte, %line[%ty : i32] : i8, memref<5xi8, #tile.scope<shared>>
    tile_machine.write %by, %X[%ty : i32] : i32, memref<64xi32>
  }
  tile.kernel (%bx) in (1) threads(32) {
    tile_machine.write %n, %X[%bx : i32] : i32, memref<64xi32>
  }
  return
}

// -----

func.func @too_large() {
  tile.kernel (%bx) in (1) threads(32) {
    // expected-error @below {{takes 1048576 bytes in each thread, but a GPU allows at most 524288}}
    %own = tile.alloc : memref<262144xi32, #tile.scope<local>>
  }
  return
}
