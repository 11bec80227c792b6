// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-gpu-plan-pipelines --tile-gpu-make-persistent --remarks-filter=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a disable=specialize" --tile-gpu-plan-pipelines --tile-gpu-make-persistent | FileCheck %s --check-prefix=OFF

// OFF-NOT: resident_block

!tensor = memref<64x64x64x64xf16>
!box = !tile.slice<64x64xf16>
!a = memref<64x64xf16, #tile.scope<shared>>
!c = memref<64x64xf32, #tile.scope<fragment>>
#rows = #tile.layout<4 x d1 * 2, 8 x d0, 4 x d0 * 16>

// CHECK-LABEL: @shared_by_a_column
// CHECK: %[[BLOCK:.*]], %[[BLOCKS:.*]] = tile_machine.resident_block
// CHECK: scf.for %[[TILE:.*]] = %[[BLOCK]] to %c512_i32 step %[[BLOCKS]]
// CHECK: %[[X:.*]] = tile_machine.locate_tile %[[TILE]] in(%c16_i32, %c32_i32 : i32, i32) dim(0) panel(8)
// CHECK: tile.slice %arg0[%[[X]],
// REMARK: each block does one tile after another, in panels of 8 rows
func.func @shared_by_a_column(%A: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
  }
  return
}

// CHECK-LABEL: @shared_by_a_row
// CHECK: tile_machine.locate_tile {{.*}} dim(1) : i32
// REMARK: row by row
func.func @shared_by_a_row(%A: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (%n, 2) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%by, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
  }
  return
}

// CHECK-LABEL: @authors_order
// CHECK: tile_machine.locate_tile {{.*}} panel(-4)
// CHECK-NOT: tile.panel
// REMARK: in panels of 4 columns
func.func @authors_order(%A: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
  } {tile.panel = -4}
  return
}

// CHECK-LABEL: @small_grid
// CHECK-NOT: resident_block
func.func @small_grid(%A: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (12, 11) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
  }
  return
}

// CHECK-LABEL: @huge_grid
// CHECK-NOT: resident_block
// REMARK: the grid has more than 2^30 blocks
func.func @huge_grid(%A: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (65536, 32768) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
  }
  return
}

// CHECK-LABEL: @uneven
// CHECK-NOT: resident_block
// REMARK: some blocks may do more GEMMs than others
func.func @uneven(%A: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %bx stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
  }
  return
}

// CHECK-LABEL: @signals
// CHECK-NOT: resident_block
// REMARK: its threads may wait for others
func.func @signals(%A: !tensor, %n: i32, %Flag: memref<1xi32>) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
    %old = tile.atomic add %n, %Flag[%zero] order(acquire) : memref<1xi32>
  }
  return
}

// CHECK-LABEL: @no_room
// CHECK-NOT: resident_block
// REMARK: shared memory has too little room
func.func @no_room(%A: !tensor, %n: i32) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
    %late = tile.alloc : memref<54000xi32, #tile.scope<shared>>
    tile.store %n, %late[%zero] : memref<54000xi32, #tile.scope<shared>>
  }
  return
}

// CHECK-LABEL: @writes_its_source
// CHECK-NOT: resident_block
// REMARK: no producer would load the next one meanwhile
func.func @writes_its_source(%A: !tensor, %n: i32, %x: f16) {
  %zero = arith.constant 0 : i32
  tile.kernel (%bx, %by) in (16, 32) threads(128) {
    %c = tile.alloc layout(#rows) : !c
    tile.pipelined %k = %zero to %n stages(3) : i32 {
      %a = tile.alloc : !a
      %box = tile.slice %A[%bx, %k, %zero, %zero] dims [2, 3] : !tensor to !box
      tile_machine.bulk_copy %box to %a : !box to !a
      tile.gemm %a, %a, %c : !a, !a, !c
    }
    tile.store %x, %A[%bx, %by, %zero, %zero] : !tensor
  }
  return
}
