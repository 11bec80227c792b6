// RUN: tile-opt %s --split-input-file --tile-expand-ieee | FileCheck %s

// CHECK: func.func private @add_ru_float32(
// CHECK: arith.addf
// CHECK: arith.select
// CHECK-LABEL: @on_a_cpu
func.func @on_a_cpu(%a: f32, %b: f32) -> f32 {
  // CHECK: %[[P:.*]] = arith.mulf
  // CHECK: call @add_ru_float32(%[[P]],
  %p = tile.ieee mul rn %a, %b : f32
  %y = tile.ieee add ru %p, %b : f32
  return %y : f32
}

// -----

module attributes {tile.target = #tile.target<kind = cuda, arch = "sm_80">} {
  gpu.module @kernels {
    // CHECK-LABEL: @on_a_gpu
    gpu.func @on_a_gpu(%a: f32, %h: f16) -> (f32, f16) {
      // CHECK: tile.ieee mul rz {{.*}} : f32
      %p = tile.ieee mul rz %a, %a : f32
      // CHECK: %[[WIDE:.*]] = arith.extf
      // CHECK: %[[ROOT:.*]] = tile.ieee sqrt rn %[[WIDE]] : f32
      // CHECK: arith.truncf %[[ROOT]]
      %root = tile.ieee sqrt rn %h : f16
      gpu.return %p, %root : f32, f16
    }
  }
}
