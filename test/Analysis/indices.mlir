// RUN: tile-opt %s --tile-print-indices -o /dev/null 2>&1 | FileCheck %s --match-full-lines

// CHECK-LABEL: a kernel of @linear:
// CHECK-NEXT: bx = bx, in [0, 9]
// CHECK-NEXT: i = i, in [0, 63]
// CHECK-NEXT: first = 64 * bx, in [0, 576], a multiple of 64
// CHECK-NEXT: at = 64 * bx + i, in [0, 639]
// CHECK-NEXT: lane = lane, in [0, 7]
// CHECK-NEXT: inside is always true
// CHECK-NEXT: negative is always false
// CHECK-NEXT: early is undecided
func.func @linear() {
  %c0 = arith.constant 0 : i32
  %c8 = arith.constant 8 : i32
  %c64 = arith.constant 64 : i32
  %c639 = arith.constant 639 : i32
  %c640 = arith.constant 640 : i32
  tile.kernel (%bx) in (10) threads(32) {
    tile.parallel (%i) in (64) {
      %first = arith.muli %bx, %c64 : i32
      %at = arith.addi %first, %i : i32
      %lane = tile.mod %at, %c8 : i32
      %inside = arith.cmpi slt, %at, %c640 : i32
      %negative = arith.cmpi slt, %at, %c0 : i32
      %early = arith.cmpi slt, %at, %c639 : i32
    }
  }
  return
}

// A sum that may wrap is an atom, until a condition bounds it.
// CHECK-LABEL: a kernel of @conditions:
// CHECK: wraps = wraps, in [-2147483648, 2147483647]
// CHECK-NEXT: small is undecided
// CHECK-NEXT: exact = n + 1, in {{.*}}
// CHECK-NEXT: fits is always true
// CHECK-NEXT: other_arm is always false
func.func @conditions(%n: i32) {
  %c1 = arith.constant 1 : i32
  %c100 = arith.constant 100 : i32
  tile.kernel (%bx) in (1) threads(32) {
    %wraps = arith.addi %n, %c1 : i32
    %small = arith.cmpi slt, %n, %c100 : i32
    scf.if %small {
      %exact = arith.addi %n, %c1 : i32
      %fits = arith.cmpi sle, %exact, %c100 : i32
    } else {
      %other_arm = arith.cmpi slt, %n, %c1 : i32
    }
  }
  return
}
