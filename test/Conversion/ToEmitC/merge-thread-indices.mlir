// RUN: tile-opt %s --tile-merge-thread-indices | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: @in_two_branches
  gpu.func @in_two_branches(%X: memref<?xi32>, %early: i1, %late: i1, %n: i32) kernel {
    %four = arith.constant 4 : i32
    // CHECK: %[[ID:.*]] = gpu.thread_id x
    // CHECK-NEXT: %[[THREAD:.*]] = arith.index_cast %[[ID]]
    // CHECK-NEXT: %[[ROW:.*]] = arith.divsi %[[THREAD]]
    // CHECK-NEXT: scf.if
    // A division that might trap stays in its branch, and so does what has no name.
    // CHECK-NEXT: arith.divsi %{{.*}}, %[[THREAD]]
    // CHECK-NEXT: arith.muli %[[THREAD]]
    scf.if %early {
      %0 = gpu.thread_id x
      %thread = arith.index_cast %0 : index to i32
      %row = arith.divsi %thread, %four : i32
      %share = arith.divsi %four, %thread : i32
      %1 = arith.muli %thread, %four : i32
      %2 = arith.addi %share, %1 : i32
      tile_machine.write %2, %X[%row : i32] : i32, memref<?xi32>
    }
    // CHECK: scf.if
    // CHECK-NEXT: arith.divsi %{{.*}}, %[[THREAD]]
    // CHECK-NEXT: arith.muli %[[THREAD]]
    // CHECK: tile_machine.write %{{.*}}[%[[ROW]] : i32]
    scf.if %late {
      %0 = gpu.thread_id x
      %thread = arith.index_cast %0 : index to i32
      %row = arith.divsi %thread, %four : i32
      %share = arith.divsi %four, %thread : i32
      %1 = arith.muli %thread, %four : i32
      %2 = arith.addi %share, %1 : i32
      tile_machine.write %2, %X[%row : i32] : i32, memref<?xi32>
    }
    gpu.return
  }

  // CHECK-LABEL: @computed_once
  // CHECK-NEXT: scf.if
  // CHECK-NEXT: gpu.thread_id
  gpu.func @computed_once(%X: memref<?xi32>, %early: i1) kernel {
    scf.if %early {
      %0 = gpu.thread_id x
      %thread = arith.index_cast %0 : index to i32
      tile_machine.write %thread, %X[%thread : i32] : i32, memref<?xi32>
    }
    gpu.return
  }
}
