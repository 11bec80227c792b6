// RUN: tile-opt %s --split-input-file --tile-widen-floats --cse | FileCheck %s

// CHECK-LABEL: func private @mul_half8
// CHECK-SAME: attributes {tile.helper}
// CHECK-NEXT: %[[X:.*]] = arith.extf
// CHECK-NEXT: %[[Y:.*]] = arith.extf
// CHECK-NEXT: %[[PRODUCT:.*]] = arith.mulf %[[X]], %[[Y]] : vector<8xf32>
// CHECK-NEXT: arith.truncf %[[PRODUCT]] : vector<8xf32> to vector<8xf16>

// CHECK-LABEL: @each_op_rounds
// CHECK-NEXT: %[[PRODUCT:.*]] = call @mul_half8(
// CHECK-NEXT: call @add_half8(%[[PRODUCT]],
func.func @each_op_rounds(%a: vector<8xf16>) -> vector<8xf16> {
  %p = arith.mulf %a, %a : vector<8xf16>
  %y = arith.addf %p, %a : vector<8xf16>
  return %y : vector<8xf16>
}

// CHECK-LABEL: @any_op_and_format
// CHECK-NEXT: call @erf_e4m3(
// CHECK-NEXT: call @maxnum_bfloat16(
func.func @any_op_and_format(%a: f8E4M3FN, %b: bf16, %c: bf16) -> (f8E4M3FN, bf16) {
  %x = math.erf %a : f8E4M3FN
  %y = arith.maxnumf %b, %c : bf16
  return %x, %y : f8E4M3FN, bf16
}

// Later passes do less for these than they could inside a helper.
// CHECK-LABEL: @no_helper
// CHECK-NOT: call
// CHECK: arith.divf {{.*}} : f32
// CHECK-NOT: call
// CHECK: math.exp {{.*}} : f32
// CHECK-NOT: call
// CHECK: %[[ROUNDED:.*]] = arith.truncf %{{.*}} : f32 to bf16
// CHECK-NEXT: arith.extf %[[ROUNDED]]
// CHECK-NOT: call
// CHECK: return
func.func @no_helper(%a: f16, %b: bf16) -> (f16, f16, bf16) attributes {tile.fast_math} {
  %two = arith.constant 2.0 : f16
  %x = arith.divf %a, %two : f16
  %y = math.exp %a : f16
  %square = arith.mulf %b, %b : bf16
  %z = arith.addf %square, %b : bf16
  return %x, %y, %z : f16, f16, bf16
}

// CHECK-LABEL: @exact_ops_stay_wide
// CHECK: arith.extf {{.*}} : bf16 to f32
// CHECK-NOT: bf16
// CHECK: %[[CHOSEN:.*]] = arith.select {{.*}} : f32
// CHECK-NEXT: return %[[CHOSEN]]
func.func @exact_ops_stay_wide(%a: bf16, %c: i1) -> f32 {
  %one = arith.constant 1.0 : bf16
  %size = math.absf %a : bf16
  %most = arith.maxnumf %size, %one : bf16
  %chosen = arith.select %c, %most, %one : bf16
  %y = arith.extf %chosen : bf16 to f32
  return %y : f32
}

// CHECK-LABEL: @compare_float8
// CHECK: arith.cmpf olt, {{.*}} : f32
func.func @compare_float8(%a: f8E5M2, %b: f8E5M2) -> i1 {
  %y = arith.cmpf olt, %a, %b : f8E5M2
  return %y : i1
}

// -----

module attributes {tile.target = #tile.target<kind = cuda, arch = "sm_80">} {
  gpu.module @kernels {
    // CHECK-LABEL: @gpu_has_half_sums
    // CHECK: arith.addf {{.*}} : f16
    // CHECK: arith.divf {{.*}} : f32
    func.func @gpu_has_half_sums(%a: f16) -> f16 {
      %sum = arith.addf %a, %a : f16
      %y = arith.divf %sum, %a : f16
      return %y : f16
    }
  }
}
