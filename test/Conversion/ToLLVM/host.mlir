// RUN: tile-opt %s --tile-convert-to-llvm | tile-opt | FileCheck %s

// CHECK-DAG: llvm.mlir.global private constant @[[MESSAGE:.*]]("rank %lld\00")
// CHECK-DAG: llvm.mlir.global private constant @[[NAME:.*]]("fill_kernel\00")
// CHECK-DAG: llvm.func @TileFail(!llvm.ptr, ...) -> i32
// CHECK-DAG: llvm.func @TileLaunch(!llvm.ptr, !llvm.ptr, i64, i64, i64) -> i32
// CHECK-DAG: llvm.func @TileCudaLaunch(!llvm.ptr, !llvm.ptr, i64, i64, i64, i32, i32, i32, i32, !llvm.ptr) -> i32

// CHECK-LABEL: llvm.func @check
func.func @check(%holds: i1, %rank: i64, %zero: i32) -> i32 attributes {tile.host} {
  // CHECK: llvm.cond_br %{{.*}}, ^{{.*}}, ^[[FAILS:.*]]
  // CHECK: ^[[FAILS]]:
  // CHECK: llvm.mlir.addressof @[[MESSAGE]]
  // CHECK: llvm.call @TileFail
  // CHECK: %[[STATUS:.*]] = llvm.mlir.constant(-1 : i32)
  // CHECK: llvm.return %[[STATUS]]
  tile_machine.require %holds, "rank %lld"(%rank)
  return %zero : i32
}

func.func private @blocks(%X: memref<?xf32>, %first: i64, %last: i64, %scratch: memref<?xi8>) {
  return
}

// CHECK: llvm.func internal @blocks.task.0(%{{.*}}, %[[FIRST:.*]]: i64, %[[LAST:.*]]: i64, %[[SCRATCH:.*]]: !llvm.ptr)
// CHECK: llvm.call @blocks(%{{.*}}, %[[FIRST]], %[[LAST]], %[[SCRATCH]])
// CHECK-LABEL: llvm.func @launch
func.func @launch(%X: memref<?xf32>, %n: i64) -> i32 {
  // CHECK: %[[PACKED:.*]] = llvm.alloca
  // CHECK: %[[TASK:.*]] = llvm.mlir.addressof @blocks.task.0
  // CHECK: llvm.call @TileLaunch(%[[TASK]], %[[PACKED]],
  %status = tile_machine.launch @blocks(%X) blocks(%n) scratch(64) cost(9) : memref<?xf32>
  return %status : i32
}

// Device code is left alone.
// CHECK: gpu.func @fill_kernel(%{{.*}}: memref<?xf32>
gpu.module @kernels {
  gpu.func @fill_kernel(%X: memref<?xf32>, %flag: i1) kernel {
    gpu.return
  }
}

// CHECK-LABEL: llvm.func @launch_gpu
func.func @launch_gpu(%X: memref<?xf32>, %flag: i1, %n: i64, %context: !tile.handle) -> i32 {
  // CHECK: llvm.zext %{{.*}} : i1 to i8
  // CHECK: llvm.mlir.addressof @[[NAME]]
  // CHECK: llvm.call @TileCudaLaunch
  %status = tile_machine.launch_gpu @kernels::@fill_kernel(%X, %flag) on %context
      grid(%n, %n, %n) threads [128, 1, 1] shared(0) : memref<?xf32>, i1
  return %status : i32
}
