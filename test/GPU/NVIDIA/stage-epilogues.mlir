// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-stage-epilogues --remarks-filter=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=tma-store" --tile-gpu-stage-epilogues | FileCheck %s --check-prefix=OFF

// OFF-NOT: bulk_copy

#rows = #tile.layout<4 x d1 * 2, 8 x d0, 4 x d0 * 16>
#mma = #tile_nvidia.mma_sync<k = 16, a = f16, b = f16>
!a = memref<64x64xf16, #tile.scope<shared>>
!c = memref<64x64xf32, #tile.scope<fragment>>
!large = memref<215040xi8, #tile.scope<shared>>
!tensor = memref<4x200x128xf32>

// CHECK-LABEL: @fragment
// CHECK: %[[BOX:.*]] = tile.slice %arg0[{{.*}}] dims [1, 2]
// CHECK: %[[STAGED:.*]] = tile.alloc : memref<64x64xf32, #shared>
// CHECK: tile.parallel (%[[I:.*]], %[[J:.*]]) in (64, 64)
// CHECK: tile.store {{.*}}, %[[STAGED]][%[[J]], %[[I]]]
// CHECK: tile_machine.bulk_copy %[[STAGED]] to %[[BOX]]
// REMARK: is stored by TMA, through shared memory{{"|$}}
func.func @fragment(%C: !tensor) {
  %height = arith.constant 64 : i32
  tile.kernel (%bx, %by) in (4, 4) threads(128) {
    %a = tile.alloc : !a
    %c = tile.alloc layout(#rows) : !c
    tile.gemm %a, %a, %c mma(#mma) split(4, 1, 1) : !a, !a, !c
    tile.parallel (%i, %j) in (64, 64) layout(#rows) {
      %top = arith.muli %by, %height : i32
      %row = arith.addi %top, %j : i32
      %x = tile.load %c[%i, %j] : !c
      tile.store %x, %C[%bx, %row, %i] : !tensor
    }
  }
  return
}

// CHECK-LABEL: @shared_tile
// CHECK: %[[TILE:.*]] = tile.alloc : memref<64x64xf16, #shared>
// CHECK-NOT: tile.parallel
// CHECK: tile_machine.bulk_copy %[[TILE]] to
func.func @shared_tile(%C: memref<64x64xf16>) {
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !a
    %c = tile.alloc layout(#rows) : !c
    tile.gemm %a, %a, %c mma(#mma) split(4, 1, 1) : !a, !a, !c
    tile.parallel (%i, %j) in (64, 64) layout(#tile.layout<8 x d1 * 8, 16 x d0>) {
      %x = tile.load %a[%i, %j] : !a
      tile.store %x, %C[%i, %j] : memref<64x64xf16>
    }
  }
  return
}

// CHECK-LABEL: @little_room
// CHECK: %[[STAGED:.*]] = tile.alloc : memref<64x32xf32, #shared>
// CHECK: scf.for
// CHECK: tile.parallel {{.*}} in (64, 32)
// CHECK: tile_machine.bulk_copy %[[STAGED]]
// REMARK: in 2 batches
func.func @little_room(%C: memref<64x64xf32>, %k: i32, %byte: i8) {
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !a
    %c = tile.alloc layout(#rows) : !c
    %large = tile.alloc : !large
    tile.store %byte, %large[%k] : !large
    tile.gemm %a, %a, %c mma(#mma) split(4, 1, 1) : !a, !a, !c
    tile.parallel (%i, %j) in (64, 64) layout(#rows) {
      %x = tile.load %c[%i, %j] : !c
      tile.store %x, %C[%i, %j] : memref<64x64xf32>
    }
    tile.store %byte, %large[%k] : !large
  }
  return
}

// CHECK-LABEL: @no_room
// CHECK-NOT: bulk_copy
// REMARK: is stored by threads: shared memory has no room to stage it
func.func @no_room(%C: memref<64x64xf32>, %k: i32, %x: f32) {
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !a
    %c = tile.alloc layout(#rows) : !c
    %large = tile.alloc : memref<55808xf32, #tile.scope<shared>>
    tile.store %x, %large[%k] : memref<55808xf32, #tile.scope<shared>>
    tile.gemm %a, %a, %c mma(#mma) split(4, 1, 1) : !a, !a, !c
    tile.parallel (%i, %j) in (64, 64) layout(#rows) {
      %y = tile.load %c[%i, %j] : !c
      tile.store %y, %C[%i, %j] : memref<64x64xf32>
    }
    tile.store %x, %large[%k] : memref<55808xf32, #tile.scope<shared>>
  }
  return
}

// CHECK-LABEL: @declined
// CHECK-NOT: bulk_copy
// REMARK: its first row or column in {{.*}} may be negative
// REMARK: the loop does not write all of one box
// REMARK: the kernel may also read these elements, at line
func.func @declined(%C: !tensor, %D: !tensor, %E: !tensor, %Y: memref<1xf32>, %k: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !a
    %c = tile.alloc layout(#rows) : !c
    tile.gemm %a, %a, %c mma(#mma) split(4, 1, 1) : !a, !a, !c
    tile.parallel (%i, %j) in (64, 64) layout(#rows) {
      %x = tile.load %c[%i, %j] : !c
      %row = arith.addi %k, %i : i32
      tile.store %x, %C[%zero, %row, %j] : !tensor
      %is_wanted = arith.cmpi slt, %i, %k : i32
      scf.if %is_wanted {
        tile.store %x, %D[%zero, %i, %j] : !tensor
      }
      tile.store %x, %E[%zero, %i, %j] : !tensor
    }
    %again = tile.load %E[%zero, %zero, %zero] : !tensor
    tile.store %again, %Y[%zero] : memref<1xf32>
  }
  return
}

// CHECK-LABEL: @published
// CHECK-NOT: bulk_copy
// REMARK: the kernel signals other threads, which may read it
func.func @published(%C: memref<64x64xf32>, %Flag: memref<1xi32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  tile.kernel (%b) in (1) threads(128) {
    %a = tile.alloc : !a
    %c = tile.alloc layout(#rows) : !c
    tile.gemm %a, %a, %c mma(#mma) split(4, 1, 1) : !a, !a, !c
    tile.parallel (%i, %j) in (64, 64) layout(#rows) {
      %x = tile.load %c[%i, %j] : !c
      tile.store %x, %C[%i, %j] : memref<64x64xf32>
    }
    %old = tile.atomic add %one, %Flag[%zero] order(release) : memref<1xi32>
  }
  return
}

// CHECK-LABEL: @stage_of_a_pipeline
// CHECK-NOT: bulk_copy
// REMARK: may be a stage of a pipeline
func.func @stage_of_a_pipeline(%A: memref<4x64x64xf16>, %C: memref<4x64x64xf16>) {
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i32
  tile.kernel (%b) in (1) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %four stages(2) : i32 {
      %a = tile.alloc : !a
      tile.parallel (%i, %j) in (64, 64) layout(#rows) {
        tile_machine.copy_element %A[%k, %i, %j] to %a[%i, %j] : memref<4x64x64xf16> to !a
      }
      tile.gemm %a, %a, %c mma(#mma) split(4, 1, 1) : !a, !a, !c
      tile.parallel (%i, %j) in (64, 64) layout(#rows) {
        %x = tile.load %a[%i, %j] : !a
        tile.store %x, %C[%k, %i, %j] : memref<4x64x64xf16>
      }
    }
  }
  return
}
