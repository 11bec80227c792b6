// RUN: tile-opt %s --tile-set-target=target=cuda --tile-lower-block-votes | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: tile-opt %s --tile-lower-block-votes | FileCheck %s --check-prefixes=CHECK,CPU

// CHECK-LABEL: func @count
// GPU: %[[N:.*]] = tile_machine.barrier_vote %{{.*}} count
// CPU: tile.fill %[[VOTES:.*]], %
// CPU: tile.accumulate add %{{.*}}, %[[VOTES]][]
// CPU-NEXT: tile.barrier
// CPU-NEXT: %[[N:.*]] = tile.load %[[VOTES]][]
// CHECK-NEXT: tile.store %[[N]]
func.func @count(%found: i1, %N: memref<i32>) {
  tile.kernel (%bx) in (1) threads(64) {
    %n = tile.block_vote count %found
    tile.store %n, %N[] : memref<i32>
  }
  return
}

// CHECK-LABEL: func @all_is_none_failing
// CHECK: %[[FAILS:.*]] = arith.xori
// GPU: %[[ANY:.*]] = tile_machine.barrier_vote %[[FAILS]]{{$}}
// CPU: arith.extui %[[FAILS]]
// CPU: %[[ANY:.*]] = arith.cmpi ne
// CHECK: %[[ALL:.*]] = arith.xori %[[ANY]]
// CHECK-NEXT: tile.store %[[ALL]]
func.func @all_is_none_failing(%found: i1, %All: memref<i1>) {
  tile.kernel (%bx) in (1) threads(64) {
    %all = tile.block_vote all %found
    tile.store %all, %All[] : memref<i1>
  }
  return
}
