// Both compilers turn the helpers into the obvious instructions, with no flags.

// REQUIRES: gcc, x86_64
// RUN: tile-opt %s --tile-set-target=cpu=x86-64-v3 --tile-convert-to-emitc \
// RUN:   | tile-translate --tile-to-c -o %t.c
// DEFINE: %{check} = FileCheck %s --implicit-check-not=call
// RUN: gcc %strict -O2 -S %t.c -o - | %{check}
// RUN: clang %strict -O2 -S %t.c -o - | %{check}

// A sum twice as wide as a register stays in two of them.
// CHECK-LABEL: micro_kernel:
// CHECK-NOT: rsp
// CHECK-DAG: vbroadcastss {{.*}}(%r
// CHECK-DAG: vcvtph2ps {{.*}}ymm
// CHECK-DAG: vfmadd{{[0-9]+}}ps {{.*}}ymm
// CHECK-DAG: vfmadd{{[0-9]+}}ps {{.*}}ymm
// CHECK-NOT: rsp
// CHECK: vmovntps
func.func @micro_kernel(%A: memref<?xf32>, %B: memref<?xf16>, %C: memref<16xf32>) {
  %0 = arith.constant 0 : i32
  %16 = arith.constant 16 : i32
  %n = arith.constant 4096 : i32
  %zero = arith.constant dense<0.0> : vector<16xf32>
  %1 = scf.for %k = %0 to %n step %16 iter_args(%sum = %zero) -> vector<16xf32> : i32 {
    %2 = tile_machine.read %A[%k : i32] : memref<?xf32> -> f32
    %3 = vector.broadcast %2 : f32 to vector<16xf32>
    %4 = tile_machine.read %B[%k : i32] : memref<?xf16> -> vector<16xf16>
    %5 = arith.extf %4 : vector<16xf16> to vector<16xf32>
    %6 = math.fma %3, %5, %sum : vector<16xf32>
    scf.yield %6 : vector<16xf32>
  }
  tile_machine.write %1, %C[%0 : i32] aligned streaming : vector<16xf32>, memref<16xf32>
  return
}

// CHECK-LABEL: floats:
// CHECK-NOT: vcmp
// CHECK: vmaxps
// CHECK: vsqrtps
// CHECK: vroundps $9
// CHECK: vcvtps2ph
func.func @floats(%a: vector<8xf32>, %b: vector<8xf32>) -> vector<8xf16> {
  %0 = arith.cmpf ogt, %a, %b : vector<8xf32>
  %1 = arith.select %0, %a, %b : vector<8xi1>, vector<8xf32>
  %2 = math.sqrt %1 : vector<8xf32>
  %3 = math.floor %2 : vector<8xf32>
  %4 = arith.truncf %3 : vector<8xf32> to vector<8xf16>
  return %4 : vector<8xf16>
}

// CHECK-LABEL: integers:
// CHECK: vpmovsxbd
// CHECK: vpminsd
// CHECK: vpmaddwd
// CHECK: vcvtdq2ps
func.func @integers(%A: memref<?xi8>, %i: i64, %b: vector<8xi32>) -> vector<8xf32> {
  %0 = tile_machine.read %A[%i : i64] : memref<?xi8> -> vector<8xi8>
  %1 = arith.extsi %0 : vector<8xi8> to vector<8xi32>
  %2 = arith.minsi %1, %b : vector<8xi32>
  %3 = tile_machine.dot i16_pairs %2, %b, %b : vector<8xi32>, vector<8xi32>
  %4 = arith.sitofp %3 : vector<8xi32> to vector<8xf32>
  return %4 : vector<8xf32>
}

// CHECK-LABEL: masks:
// CHECK: vpcmpgtd
// CHECK-DAG: {{vp?maskmov(d|ps)}} (%r
// CHECK-DAG: {{vp?maskmov(d|ps)}} %ymm
// CHECK-DAG: {{vpmovmskb|vtestps|vmovmskps}}
func.func @masks(%A: memref<?xf32>, %B: memref<?xf32>, %i: i64, %a: vector<8xi32>,
                 %b: vector<8xi32>) -> i1 {
  %0 = arith.cmpi slt, %a, %b : vector<8xi32>
  %1 = tile_machine.read %A[%i : i64] mask(%0 : vector<8xi1>) : memref<?xf32> -> vector<8xf32>
  tile_machine.write %1, %B[%i : i64] mask(%0 : vector<8xi1>) : vector<8xf32>, memref<?xf32>
  %2 = vector.reduction <or>, %0 : vector<8xi1> into i1
  return %2 : i1
}
