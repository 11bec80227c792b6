// RUN: tile-opt %s --tile-set-target --tile-convert-to-emitc | tile-translate --tile-to-c -o %t.c
// RUN: FileCheck %s --match-full-lines < %t.c
// RUN: clang %strict %sanitize %t.c %S/Inputs/control-flow.c -o %t && %t
// RUN: %if gcc %{ gcc %strict -O2 %t.c %S/Inputs/control-flow.c -o %t && %t %}

// One variable serves both loops and the branch.
// CHECK-LABEL: int32_t count_pairs(int32_t n) {
// CHECK-NEXT:    int32_t count = 0;
// CHECK-NEXT:    for (int32_t row = 0; row < n; ++row) {
// CHECK-NEXT:      #pragma GCC unroll 4
// CHECK-NEXT:      for (int32_t i = 0; i < 8; i += 2) {
// CHECK-NEXT:        if (i < row) {
// CHECK-NEXT:          ++count;
// CHECK-NEXT:        }
func.func @count_pairs(%n: i32) -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  %8 = arith.constant 8 : i32
  %10 = scf.for %row = %0 to %n step %1 iter_args(%count = %0) -> i32 : i32 {
    %11 = scf.for %arg0 = %0 to %8 step %2 iter_args(%arg1 = %count) -> i32 : i32 {
      %12 = arith.cmpi slt, %arg0, %row : i32
      %13 = scf.if %12 -> i32 {
        %14 = arith.addi %arg1, %1 overflow<nsw> : i32
        scf.yield %14 : i32
      } else {
        scf.yield %arg1 : i32
      }
      scf.yield %13 : i32
    } {tile.unroll}
    scf.yield %11 : i32
  }
  return %10 : i32
}

// Each new value needs the other's old one.
// CHECK-LABEL: int32_t fibonacci(int32_t n) {
// CHECK:         for (int32_t i = 0; i < n; ++i) {
// CHECK-NEXT:      int32_t t0 = a + b;
// CHECK-NEXT:      a = b;
// CHECK-NEXT:      b = t0;
func.func @fibonacci(%n: i32) -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2:2 = scf.for %i = %0 to %n step %1 iter_args(%a = %0, %b = %1) -> (i32, i32) : i32 {
    %3 = arith.addi %a, %b overflow<nsw> : i32
    scf.yield %b, %3 : i32, i32
  }
  return %2#0 : i32
}

// The inner loop's bound is the variable that it updates.
// CHECK-LABEL: int32_t doubling(int32_t n) {
// CHECK:           int32_t t0 = x;
// CHECK-NEXT:      for (int32_t j = 0; j < t0; ++j) {
// CHECK-NEXT:        ++x;
func.func @doubling(%n: i32) -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = scf.for %i = %0 to %n step %1 iter_args(%x = %1) -> i32 : i32 {
    %3 = scf.for %j = %0 to %x step %1 iter_args(%y = %x) -> i32 : i32 {
      %4 = arith.addi %y, %1 overflow<nsw> : i32
      scf.yield %4 : i32
    }
    scf.yield %3 : i32
  }
  return %2 : i32
}

// CHECK-LABEL: int32_t gcd(int32_t x, int32_t y) {
// CHECK:         while (b != 0) {
func.func @gcd(%x: i32, %y: i32) -> i32 {
  %0 = arith.constant 0 : i32
  %1:2 = scf.while (%a = %x, %b = %y) : (i32, i32) -> (i32, i32) {
    %2 = arith.cmpi ne, %b, %0 : i32
    scf.condition(%2) %a, %b : i32, i32
  } do {
  ^bb0(%c: i32, %d: i32):
    %3 = arith.remsi %c, %d : i32
    scf.yield %d, %3 : i32, i32
  }
  return %1#0 : i32
}

// CHECK-LABEL: int32_t first_square_above(int32_t n) {
// CHECK:         while (true) {
// CHECK:           if (!(square <= n)) {
// CHECK-NEXT:        break;
func.func @first_square_above(%n: i32) -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2:2 = scf.while (%k = %0) : (i32) -> (i32, i32) {
    %square = arith.muli %k, %k overflow<nsw> : i32
    %3 = arith.cmpi sle, %square, %n : i32
    scf.condition(%3) %square, %k : i32, i32
  } do {
  ^bb0(%arg0: i32, %arg1: i32):
    %4 = arith.addi %arg1, %1 overflow<nsw> : i32
    scf.yield %4 : i32
  }
  return %2#0 : i32
}

// CHECK-LABEL: int32_t sign(int32_t x) {
// CHECK-NEXT:    int32_t result = 0;
// CHECK-NEXT:    if (x < 0) {
// CHECK-NEXT:      result = -1;
// CHECK-NEXT:    } else if (x > 0) {
// CHECK-NEXT:      result = 1;
// CHECK-NEXT:    }
func.func @sign(%x: i32) -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant -1 : i32
  %result = memref.alloca() : memref<i32>
  tile_machine.write %0, %result[%0 : i32] : i32, memref<i32>
  %3 = arith.cmpi slt, %x, %0 : i32
  scf.if %3 {
    tile_machine.write %2, %result[%0 : i32] : i32, memref<i32>
  } else {
    %4 = arith.cmpi sgt, %x, %0 : i32
    scf.if %4 {
      tile_machine.write %1, %result[%0 : i32] : i32, memref<i32>
    }
  }
  %5 = tile_machine.read %result[%0 : i32] : memref<i32> -> i32
  return %5 : i32
}

// A helper is printed last, and returns its second result through a pointer.
// CHECK-LABEL: int32_t digit_sum(int32_t x) {
// CHECK-LABEL: TILE_INLINE int32_t divide(int32_t a, int32_t b, int32_t* t0) {
func.func @digit_sum(%x: i32) -> i32 {
  %0 = arith.constant 10 : i32
  %1:2 = func.call @divide(%x, %0) : (i32, i32) -> (i32, i32)
  %2 = arith.addi %1#0, %1#1 : i32
  return %2 : i32
}
func.func private @divide(%a: i32, %b: i32) -> (i32, i32) attributes {tile.helper} {
  %0 = arith.divsi %a, %b : i32
  %1 = arith.remsi %a, %b : i32
  return %0, %1 : i32, i32
}
