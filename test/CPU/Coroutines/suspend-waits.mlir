// RUN: tile-opt %s --tile-cpu-suspend-waits | FileCheck %s

// Taking the lock is progress only if that changes it.
// CHECK-LABEL: @lock
// CHECK: %[[PROGRESS:.*]] = tile.alloc : memref<i32, #shared>
// CHECK: %[[OLD:.*]] = tile.atomic or
// CHECK: %[[NEW:.*]] = arith.ori %[[OLD]]
// CHECK: %[[CHANGES:.*]] = arith.cmpi ne, %[[OLD]], %[[NEW]]
// CHECK: scf.if %[[CHANGES]] {
// CHECK: tile.store %{{.*}}, %[[PROGRESS]][]
// CHECK: %[[ENDS:.*]] = arith.xori
// CHECK: scf.if %[[ENDS]] {
// CHECK: tile.store %{{.*}}, %[[PROGRESS]][]
// CHECK: } do {
// CHECK-NEXT: tile_machine.suspend %[[PROGRESS]] for_blocks reason("for a change to Lock")
func.func @lock(%Lock: memref<i32> {tile.name = "Lock"}) {
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (4) threads(1) {
    scf.while : () -> () {
      %old = tile.atomic or %c1, %Lock[] order(acquire) : memref<i32>
      %is_held = arith.cmpi eq, %old, %c1 : i32
      scf.condition(%is_held)
    } do {
      scf.yield
    }
  }
  return
}

// CHECK-LABEL: @queue_and_host_flag
// CHECK-NOT: tile_machine.suspend
// CHECK: return
func.func @queue_and_host_flag(%Next: memref<i32>, %Stop: memref<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  tile.kernel (%b) in (4) threads(1) {
    scf.while : () -> () {
      %item = tile.atomic add %c1, %Next[] : memref<i32>
      %stop = tile.atomic or %c0, %Stop[] : memref<i32>
      %sum = arith.addi %item, %stop : i32
      %more = arith.cmpi slt, %sum, %n : i32
      scf.condition(%more)
    } do {
      scf.yield
    }
  }
  return
}
