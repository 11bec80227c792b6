// RUN: tile-opt %s --tile-join-barriers | FileCheck %s

// CHECK-LABEL: @two_roles
// CHECK: tile.barrier id(2) threads(96)
// CHECK: else
// CHECK: tile.barrier id(2) threads(96)
// CHECK: tile.barrier id(1) threads(64)
// CHECK: tile.barrier{{$}}
func.func @two_roles() {
  tile.kernel (%bx) in (1) threads(96) {
    %t = tile.thread_id 0
    %warp = arith.constant 32 : i32
    %is_first = arith.cmpi slt, %t, %warp : i32
    scf.if %is_first {
      tile.barrier
    } else {
      tile.barrier
      tile.barrier id(1) threads(64)
    }
    tile.barrier
  }
  return
}

// CHECK-LABEL: @a_role_stays_away
// CHECK-NOT: id(
func.func @a_role_stays_away() {
  tile.kernel (%bx) in (1) threads(96) {
    %t = tile.thread_id 0
    %warp = arith.constant 32 : i32
    %is_first = arith.cmpi slt, %t, %warp : i32
    scf.if %is_first {
      tile.barrier
      tile.barrier
    }
  }
  return
}
