// RUN: tile-opt %s --tile-set-target="target=llvm cpu=znver4" --tile-convert-to-llvm | FileCheck %s --check-prefixes=CHECK,AVX512
// RUN: tile-opt %s --tile-set-target="target=llvm cpu=haswell" --tile-convert-to-llvm | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: tile-opt %s --tile-convert-to-llvm | FileCheck %s --implicit-check-not=llvm.x86

// CHECK-LABEL: @pairs
// AVX512: llvm.x86.avx512.pmaddw.d.512
// AVX2-COUNT-2: llvm.x86.avx2.pmadd.wd
func.func @pairs(%a: vector<16xi32>, %b: vector<16xi32>, %sum: vector<16xi32>) -> vector<16xi32> {
  %next = tile_machine.dot i16_pairs %a, %b, %sum : vector<16xi32>, vector<16xi32>
  return %next : vector<16xi32>
}

// CHECK-LABEL: @bfloats
// AVX512: llvm.x86.avx512bf16.dpbf16ps.256
// AVX2: llvm.fmul
func.func @bfloats(%a: vector<8xi32>, %b: vector<8xi32>, %sum: vector<8xf32>) -> vector<8xf32> {
  %next = tile_machine.dot bf16_pairs %a, %b, %sum : vector<8xi32>, vector<8xf32>
  return %next : vector<8xf32>
}

// CHECK-LABEL: @quads
// AVX512: llvm.x86.avx512.vpdpbusd.512
// AVX2: llvm.mul
func.func @quads(%a: vector<16xi32>, %b: vector<16xi32>, %sum: vector<16xi32>) -> vector<16xi32> {
  %next = tile_machine.dot u8_i8_quads %a, %b, %sum : vector<16xi32>, vector<16xi32>
  return %next : vector<16xi32>
}

// CHECK-LABEL: @narrower_than_a_register
// CHECK: llvm.mul
func.func @narrower_than_a_register(%a: vector<2xi32>, %sum: vector<2xi32>) -> vector<2xi32> {
  %next = tile_machine.dot i16_pairs %a, %a, %sum : vector<2xi32>, vector<2xi32>
  return %next : vector<2xi32>
}
