// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-erase-float8 | FileCheck %s

// CHECK-LABEL: @moved
// CHECK-SAME: memref<8xf8E4M3FN>, %{{.*}}: i8, %{{.*}}: i32) -> i8
// CHECK: arith.constant dense<56> : vector<4xi8>
// CHECK: scf.for {{.*}} -> (vector<4xi8>)
// CHECK: tile_machine.read {{.*}} memref<8xf8E4M3FN> -> vector<4xi8>
// CHECK: tile_machine.write {{.*}} : vector<4xi8>, memref<8xf8E4M3FN>
// CHECK-NOT: arith.bitcast
func.func @moved(%X: memref<8xf8E4M3FN>, %x: f8E4M3FN, %n: i32) -> i8 {
  %ones = arith.constant dense<1.0> : vector<4xf8E4M3FN>
  %last = scf.for %i = %n to %n step %n iter_args(%old = %ones) -> vector<4xf8E4M3FN> : i32 {
    %new = tile_machine.read %X[%i : i32] : memref<8xf8E4M3FN> -> vector<4xf8E4M3FN>
    scf.yield %new : vector<4xf8E4M3FN>
  }
  tile_machine.write %last, %X[%n : i32] : vector<4xf8E4M3FN>, memref<8xf8E4M3FN>
  %bits = arith.bitcast %x : f8E4M3FN to i8
  return %bits : i8
}

// -----

func.func @atomic(%X: memref<8xf8E5M2>, %x: f8E5M2, %i: i32) {
  // expected-error @+1 {{atomics do not support 8-bit floats}}
  %old = tile_machine.update add %x, %X[%i : i32] : f8E5M2, memref<8xf8E5M2>
  return
}
