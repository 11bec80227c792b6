// RUN: tile-opt %s --tile-guard-accesses | FileCheck %s

!row = memref<128xf32, #tile.scope<shared>>

// The copy's own condition already rules out the end of the tensor.
// CHECK-LABEL: @joins_the_condition
// CHECK: %[[IS_BEFORE:.*]] = arith.cmpi slt
// CHECK-NOT: arith.cmpi slt
// CHECK: %[[IS_AFTER:.*]] = arith.cmpi sge
// CHECK-NEXT: %[[BOTH:.*]] = arith.andi %[[IS_BEFORE]], %[[IS_AFTER]]
// CHECK-NEXT: tile_machine.copy_element {{.*}} if(%[[BOTH]]) in_bounds :
func.func @joins_the_condition(%X: memref<100xf32>, %at: i32) {
  %end = arith.constant 100 : i32
  tile.kernel (%b) in (1) threads(32) {
    %s = tile.alloc : !row
    %is_before = arith.cmpi slt, %at, %end : i32
    tile_machine.copy_element %X[%at] to %s[%b] if(%is_before) : memref<100xf32> to !row
  }
  return
}
