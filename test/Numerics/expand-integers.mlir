// RUN: tile-opt %s --split-input-file --tile-expand-integers | FileCheck %s

// CHECK-LABEL: func.func @power_of_two
// CHECK: %[[THREE:.*]] = arith.constant 3 :
// CHECK: arith.shrsi %{{.*}}, %[[THREE]]
// CHECK: %[[SEVEN:.*]] = arith.constant 7 :
// CHECK: arith.andi %{{.*}}, %[[SEVEN]]
func.func @power_of_two(%x: i32) -> (i32, i32) {
  %eight = arith.constant 8 : i32
  %q = arith.floordivsi %x, %eight : i32
  %r = tile.mod %x, %eight : i32
  return %q, %r : i32, i32
}

// -----

// CHECK-LABEL: func.func private @floor_div_int32_by_7
// CHECK-NOT: arith.select
// CHECK-LABEL: func.func @constant_needs_no_guard
// CHECK: call @floor_div_int32_by_7
// CHECK-NEXT: arith.remsi
func.func @constant_needs_no_guard(%x: i32) -> (i32, i32) {
  %seven = arith.constant 7 : i32
  %q = arith.floordivsi %x, %seven : i32
  %r = arith.remsi %x, %seven : i32
  return %q, %r : i32, i32
}

// -----

// CHECK-LABEL: func.func private @div_int64
// CHECK: %[[DIVISOR:.*]] = arith.select
// CHECK: arith.divsi %{{.*}}, %[[DIVISOR]]
// CHECK-LABEL: func.func @minus_one_may_overflow
// CHECK: call @div_int64
func.func @minus_one_may_overflow(%x: i64) -> i64 {
  %minus_one = arith.constant -1 : i64
  %q = arith.divsi %x, %minus_one : i64
  return %q : i64
}

// -----

// CHECK-LABEL: func.func private @floor_mod_int32x4
// CHECK: arith.divf {{.*}} : vector<4xf64>
func.func @vectors_divide_as_floats(%x: vector<4xi32>, %y: vector<4xi32>) -> vector<4xi32> {
  %r = tile.mod %x, %y : vector<4xi32>
  return %r : vector<4xi32>
}

// -----

// CHECK-LABEL: func.func @unknown_shift
// CHECK-NEXT: %[[MASK:.*]] = arith.constant 31
// CHECK-NEXT: %[[AMOUNT:.*]] = arith.andi %{{.*}}, %[[MASK]]
// CHECK-NEXT: %[[SHIFTED:.*]] = arith.shli %{{.*}}, %[[AMOUNT]]
// CHECK: %[[FITS:.*]] = arith.cmpi ult
// CHECK: arith.select %[[FITS]], %[[SHIFTED]]
func.func @unknown_shift(%x: i32, %n: i32) -> i32 {
  %y = arith.shli %x, %n : i32
  return %y : i32
}

// CHECK-LABEL: func.func @small_shift
// CHECK: %[[AMOUNT:.*]] = arith.muli
// CHECK-NEXT: arith.shrui %{{.*}}, %[[AMOUNT]]
func.func @small_shift(%x: i32, %n: i32) -> i32 {
  %four = arith.constant 4 : i32
  %nibble = tile.mod %n, %four : i32
  %amount = arith.muli %nibble, %four : i32
  %y = arith.shrui %x, %amount : i32
  return %y : i32
}

// CHECK-LABEL: func.func @small_or_negative_shift
// CHECK: %[[AMOUNT:.*]] = arith.andi
// CHECK-NEXT: %[[SHIFTED:.*]] = arith.shli %{{.*}}, %[[AMOUNT]]
// CHECK-NEXT: return %[[SHIFTED]]
func.func @small_or_negative_shift(%x: i32, %n: i32) -> i32 {
  %four = arith.constant 4 : i32
  %nibble = arith.remsi %n, %four : i32
  %amount = arith.muli %nibble, %four : i32
  %y = arith.shli %x, %amount : i32
  return %y : i32
}

// CHECK-LABEL: func.func @boolean_sum
// CHECK-NEXT: arith.xori
func.func @boolean_sum(%a: i1, %b: i1) -> i1 {
  %y = arith.addi %a, %b : i1
  return %y : i1
}
