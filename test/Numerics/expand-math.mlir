// RUN: tile-opt %s --split-input-file --tile-expand-math | FileCheck %s

module attributes {tile.target = #tile.target<kind = c, features = "avx2,f16c,fma">} {
  // CHECK-LABEL: func.func private @exp_float32x8
  // CHECK-NOT: scf.if
  // CHECK-COUNT-9: math.fma
  // CHECK-NOT: math.fma
  // CHECK: return

  // CHECK: func.func private @exp(f64) -> f64
  // CHECK-LABEL: func.func private @exp_float64x2
  // CHECK-COUNT-2: call @exp(

  // CHECK-LABEL: func.func @one_helper_for_each_type
  // CHECK-COUNT-2: call @exp_float32x8
  // CHECK-NEXT: math.floor
  // CHECK-NEXT: call @exp_float64x2
  func.func @one_helper_for_each_type(%x: vector<8xf32>, %d: vector<2xf64>)
      -> (vector<8xf32>, vector<2xf64>) {
    %a = math.exp %x : vector<8xf32>
    %b = math.exp %a : vector<8xf32>
    %c = math.floor %b : vector<8xf32>
    %e = math.exp %d : vector<2xf64>
    return %c, %e : vector<8xf32>, vector<2xf64>
  }

  // CHECK-LABEL: func.func @approximate
  // CHECK-NEXT: call @fast_exp2_float32
  func.func @approximate(%x: f32) -> f32 attributes {tile.fast_math} {
    %y = math.exp2 %x : f32
    return %y : f32
  }
}

// -----

// CHECK-LABEL: func.func @portable_floor
// CHECK-NEXT: call @floor_float32
func.func @portable_floor(%x: f32) -> f32 {
  %y = math.floor %x : f32
  return %y : f32
}

// CHECK-LABEL: func.func @running_maximum_is_never_nan
// CHECK: scf.for {{.*}} iter_args(%[[PEAK:.*]] = %
// CHECK-NEXT: %[[X:.*]] = tile_machine.read
// CHECK-NEXT: %[[MORE:.*]] = arith.cmpf ogt, %[[X]], %[[PEAK]]
// CHECK-NEXT: arith.select %[[MORE]], %[[X]], %[[PEAK]]
func.func @running_maximum_is_never_nan(%X: memref<8xf32>, %n: i32) -> f32 {
  %lowest = arith.constant 0xFF800000 : f32
  %y = scf.for %i = %n to %n step %n iter_args(%peak = %lowest) -> f32 : i32 {
    %x = tile_machine.read %X[%i : i32] : memref<8xf32> -> f32
    %next = arith.maxnumf %x, %peak : f32
    scf.yield %next : f32
  }
  return %y : f32
}

// CHECK-LABEL: func.func @either_side_may_be_nan
// CHECK-NEXT: call @fmax_float32
func.func @either_side_may_be_nan(%a: f32, %b: f32) -> f32 {
  %y = arith.maxnumf %a, %b : f32
  return %y : f32
}

// CHECK-LABEL: func.func @square
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: return
func.func @square(%x: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %y = math.powf %x, %two : f32
  return %y : f32
}

// -----

module attributes {tile.target = #tile.target<kind = cuda, arch = "sm_80">} {
  // CHECK-LABEL: gpu.module
  // CHECK-NEXT: func.func private @tanf(f32) -> f32
  gpu.module @kernels {
    // CHECK-LABEL: func.func @precise
    // CHECK-NEXT: math.exp %{{[a-z0-9]*}} : f32
    // CHECK-NEXT: call @tan_float32
    func.func @precise(%x: f32) -> f32 {
      %e = math.exp %x : f32
      %y = math.tan %e : f32
      return %y : f32
    }

    // CHECK-LABEL: func.func @fast
    // CHECK-NEXT: math.exp %{{.*}} fastmath<afn>
    func.func @fast(%x: f32) -> f32 attributes {tile.fast_math} {
      %y = math.exp %x : f32
      return %y : f32
    }
  }

  // CHECK-LABEL: func.func @host_code_is_for_a_cpu
  // CHECK-NEXT: call @ceil_float32
  func.func @host_code_is_for_a_cpu(%x: f32) -> f32 attributes {tile.host} {
    %y = math.ceil %x : f32
    return %y : f32
  }
}

// CHECK-LABEL: func @division_by_a_power_of_two(
// CHECK: %[[RECIPROCAL:.*]] = arith.constant -1.250000e-01 : f32
// CHECK: arith.mulf %{{.*}}, %[[RECIPROCAL]]
// CHECK-COUNT-2: arith.divf
func.func @division_by_a_power_of_two(%x: f32) -> (f32, f32, f32) {
  %eight = arith.constant -8.0 : f32
  %three = arith.constant 3.0 : f32
  %tiny = arith.constant 0x00000001 : f32
  %a = arith.divf %x, %eight : f32
  %b = arith.divf %x, %three : f32
  %c = arith.divf %x, %tiny : f32
  return %a, %b, %c : f32, f32, f32
}
