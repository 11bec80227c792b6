// RUN: tile-opt %s --tile-map="cpu=znver4" | FileCheck %s --check-prefixes=ALL,DOT
// RUN: tile-opt %s --tile-map="cpu=x86-64-v3" | FileCheck %s --check-prefixes=ALL,AVX2
// RUN: tile-opt %s --tile-map | FileCheck %s --check-prefixes=ALL,PORTABLE --implicit-check-not=tile_machine.dot --implicit-check-not=math.fma

// The sums stay in registers through the innermost loop.
// ALL-LABEL: func private @floats_blocks
// ALL: scf.for {{.*}} iter_args({{.*}}vector<{{.*}}xf32>, vector
// DOT: math.fma {{.*}} : vector<16xf32>
// AVX2: math.fma {{.*}} : vector<8xf32>
// PORTABLE: arith.mulf {{.*}} : vector<4xf32>
func.func @floats(%A: memref<64x64xf32>, %B: memref<64x64xf32>, %C: memref<64x64xf32>) {
  tile.kernel (%bx) in (1) threads(128) {
    tile.gemm %A, %B, %C : memref<64x64xf32>, memref<64x64xf32>, memref<64x64xf32>
  }
  return
}

// ALL-LABEL: func private @bfloats_blocks
// DOT: tile_machine.dot bf16_pairs
// AVX2: math.fma {{.*}} : vector<8xf32>
func.func @bfloats(%A: memref<64x64xbf16>, %B: memref<64x64xbf16>, %C: memref<64x64xf32>) {
  tile.kernel (%bx) in (1) threads(128) {
    tile.gemm %A, %B, %C : memref<64x64xbf16>, memref<64x64xbf16>, memref<64x64xf32>
  }
  return
}

// ALL-LABEL: func private @bytes_blocks
// DOT: tile_machine.dot {{.*}}_quads
// AVX2: tile_machine.dot i16_pairs
func.func @bytes(%A: memref<64x64xi8>, %B: memref<64x64xi8>, %C: memref<64x64xi32>) {
  tile.kernel (%bx) in (1) threads(128) {
    tile.gemm %A, %B, %C : memref<64x64xi8>, memref<64x64xi8>, memref<64x64xi32>
  }
  return
}
