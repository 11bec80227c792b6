// RUN: tile-opt %s --tile-set-target=target=llvm --tile-convert-to-llvm | tile-translate --tile-to-llvmir -o %t.ll
// RUN: FileCheck %s --input-file %t.ll --implicit-check-not=Tile --implicit-check-not=x86 \
// RUN:   --implicit-check-not=@run --implicit-check-not=@twice --implicit-check-not=refused
// RUN: llc -mtriple=aarch64-linux-gnu %t.ll -o - | FileCheck %s --check-prefix=ARM --implicit-check-not=__trunc
// RUN: tile-opt %s --tile-set-target="target=llvm cpu=skylake-avx512" --tile-convert-to-llvm \
// RUN:   | tile-translate --tile-to-llvmir | llc | FileCheck %s --check-prefix=AVX512
// RUN: tile-opt %s --tile-set-target="target=llvm cpu=haswell" --tile-convert-to-llvm \
// RUN:   | tile-translate --tile-to-llvmir | llc | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm
// RUN: tile-opt %s --tile-set-target="target=llvm cpu=znver4" --tile-convert-to-llvm \
// RUN:   | tile-translate --tile-to-llvmir | llc | FileCheck %s --check-prefix=DOT

func.func private @twice(%x: vector<16xf32>) -> vector<16xf32> attributes {tile.helper} {
  %sum = arith.addf %x, %x : vector<16xf32>
  return %sum : vector<16xf32>
}

// CHECK-LABEL: define void @unrolled(
// CHECK-COUNT-3: fadd <16 x float>
// CHECK-NOT: br
// CHECK: ret void
// ARM-LABEL: unrolled:
// ARM: fadd v{{.*}}.4s
// AVX512-LABEL: unrolled:
// AVX512: vaddps {{.*}}zmm
// AVX2-LABEL: unrolled:
// AVX2: vaddps {{.*}}ymm
func.func @unrolled(%X: memref<48xf32>) {
  %c0 = arith.constant 0 : i32
  %c16 = arith.constant 16 : i32
  %c48 = arith.constant 48 : i32
  scf.for %i = %c0 to %c48 step %c16 : i32 {
    %x = tile_machine.read %X[%i : i32] : memref<48xf32> -> vector<16xf32>
    %y = func.call @twice(%x) : (vector<16xf32>) -> vector<16xf32>
    tile_machine.write %y, %X[%i : i32] : vector<16xf32>, memref<48xf32>
  } {tile.unroll}
  return
}

// Without a hint a loop stays as the mapping left it.
// CHECK-LABEL: define void @rolled(
// CHECK: store i16
// CHECK-NOT: store
// CHECK: br i1
func.func @rolled(%X: memref<4xbf16>, %flag: i1, %x: bf16) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  scf.for %i = %c0 to %c4 step %c1 : i32 {
    %old = tile_machine.read %X[%i : i32] : memref<4xbf16> -> bf16
    %new = arith.select %flag, %x, %old : bf16
    tile_machine.write %new, %X[%i : i32] : bf16, memref<4xbf16>
  }
  tile_machine.fence
  return
}

// DOT-LABEL: dots:
// DOT-DAG: vpdpbusd {{.*}}zmm
// DOT-DAG: vdpbf16ps {{.*}}zmm
func.func @dots(%X: memref<?xi32>, %i: i32, %a: vector<16xi32>, %b: vector<16xi32>, %s: vector<16xf32>) {
  %quads = tile_machine.dot u8_i8_quads %a, %b, %a : vector<16xi32>, vector<16xi32>
  %pairs = tile_machine.dot i16_pairs %a, %b, %quads : vector<16xi32>, vector<16xi32>
  %sum = tile_machine.dot bf16_pairs %a, %pairs, %s : vector<16xi32>, vector<16xf32>
  tile_machine.write %sum, %X[%i : i32] : vector<16xf32>, memref<?xi32>
  return
}

func.func @run(%holds: i1, %zero: i32) -> i32 attributes {tile.host} {
  tile_machine.require %holds, "refused"
  return %zero : i32
}
