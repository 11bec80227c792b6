// RUN: tile-opt %s --tile-mark-no-wrap | FileCheck %s

// CHECK-LABEL: func @ranges
// CHECK: arith.muli %{{.*}}, %c7_i32 overflow<nsw> : i32
// CHECK-NEXT: arith.subi {{.*}} overflow<nsw> : i32
// CHECK-NEXT: arith.muli %{{.*}}, %c65536_i32 : i32
func.func @ranges() {
  %c7 = arith.constant 7 : i32
  %c65536 = arith.constant 65536 : i32
  tile.kernel (%bx) in (65536) threads(1) {
    %row = arith.muli %bx, %c7 : i32
    %before = arith.subi %row, %c7 : i32
    %wraps = arith.muli %bx, %c65536 : i32
  }
  return
}

// CHECK-LABEL: func @data_may_wrap_until_it_is_tested
// CHECK: arith.addi %arg0, %c1_i32 : i32
// CHECK: scf.if
// CHECK-NEXT: arith.addi %arg0, %c1_i32 overflow<nsw> : i32
func.func @data_may_wrap_until_it_is_tested(%n: i32) {
  %c1 = arith.constant 1 : i32
  tile.kernel (%bx) in (4) threads(1) {
    %any = arith.addi %n, %c1 : i32
    %small = arith.cmpi slt, %n, %bx : i32
    scf.if %small {
      %bounded = arith.addi %n, %c1 : i32
    }
  }
  return
}
