// A pass that is given IR of another stage says so, or leaves it alone.

// RUN: split-file %s %t
// RUN: not tile-opt %t/unsized.mlir --tile-expand-collectives 2>&1 | FileCheck %s --check-prefix=UNSIZED
// RUN: not tile-opt %t/unsized.mlir --tile-cpu-lower-gemm 2>&1 | FileCheck %s --check-prefix=UNSIZED
// UNSIZED: needs --tile-resolve-signature first
// RUN: not tile-opt %t/unsized.mlir --tile-convert-to-llvm 2>&1 | FileCheck %s --check-prefix=TILE
// TILE: 'tile.alloc' op is not mapped

// RUN: not tile-opt %t/flat.mlir --tile-cpu-lower-threads 2>&1 | FileCheck %s --check-prefix=FLAT
// RUN: not tile-opt %t/flat.mlir --tile-gpu-assign-layouts 2>&1 | FileCheck %s --check-prefix=FLAT
// FLAT: 'tile_machine.write' op comes from a later stage
// RUN: not tile-opt %t/flat.mlir --tile-resolve-signature 2>&1 | FileCheck %s --check-prefix=UNCHECKED
// UNCHECKED: 'tile_machine.write' op cannot appear
// RUN: not tile-translate %t/flat.mlir --tile-to-ptx 2>&1 | FileCheck %s --check-prefix=PTX
// PTX: this module is not lowered

// RUN: not tile-opt %t/mapped.mlir --tile-cpu-strip-mine 2>&1 | FileCheck %s --check-prefix=MAP
// RUN: not tile-opt %t/mapped.mlir --tile-cpu-vectorize 2>&1 | FileCheck %s --check-prefix=MAP
// RUN: not tile-opt %t/mapped.mlir --tile-gpu-join-loops 2>&1 | FileCheck %s --check-prefix=MAP
// RUN: not tile-opt %t/mapped.mlir --tile-gpu-converge 2>&1 | FileCheck %s --check-prefix=MAP
// RUN: not tile-opt %t/mapped.mlir --tile-gpu-distribute 2>&1 | FileCheck %s --check-prefix=MAP
// MAP: 'tile.thread_map' op must be lowered before this pass

// RUN: not tile-opt %t/call.mlir --tile-cpu-outline-kernels 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not tile-opt %t/call.mlir --tile-gpu-outline-kernels 2>&1 | FileCheck %s --check-prefix=CALL
// CALL: outlined after --tile-inline-calls

// RUN: not tile-opt %t/narrow.mlir --tile-erase-float8 --verify-each=false 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: 'arith.mulf' op
// RUN: not tile-opt %t/narrow.mlir --tile-convert-to-llvm 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: needs --tile-erase-float8 first

// RUN: tile-opt %t/foreign.mlir --tile-expand-conversions --tile-expand-integers --tile-widen-counters --tile-gpu-plan-pipelines | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: arith.shli {{.*}} : i128
// FOREIGN: scf.for {{.*}} : i128
// FOREIGN: linalg.matvec
// FOREIGN: scf.for

// RUN: tile-opt %t/labelled.mlir --tile-mark-parameters | FileCheck %s --check-prefix=LABEL
// LABEL: func @labelled(%arg0: memref<8xf32>, %arg1: memref<8xf32> {tile.written})

// RUN: not tile-opt %t/bitwise.mlir --tile-expand-atomics 2>&1 | FileCheck %s --check-prefix=BITS
// BITS: expects integers for 'xor'
// RUN: not tile-opt %t/array.mlir 2>&1 | FileCheck %s --check-prefix=ARRAY
// ARRAY: array.mlir:1: error: an array cannot hold 'index'

// RUN: not tile-opt %t/stray.mlir --tile-convert-to-nvvm 2>&1 | FileCheck %s --check-prefix=STRAY
// STRAY: must be inside a function

//--- stray.mlir
gpu.module @kernels {
  %yes = arith.constant true
  scf.if %yes {}
}

//--- array.mlir
module attributes {a.b = array<index: 1>} {}

//--- bitwise.mlir
func.func @bitwise(%X: memref<8xf32>, %x: f32, %at: i32) {
  %old = tile_machine.update xor %x, %X[%at : i32] : f32, memref<8xf32>
  return
}

//--- labelled.mlir
func.func @labelled(%X: memref<8xf32>, %Y: memref<8xf32>) {
  tile.kernel (%b) in (2) threads(32) {
    tile.block %end {
      %x = tile.load %X[%b] : memref<8xf32>
      tile.store %x, %Y[%b] : memref<8xf32>
    }
  }
  return
}

//--- unsized.mlir
func.func @unsized(%X: memref<?xf32>, %x: f32) {
  tile.kernel (%b) in (1) threads(32) {
    %a = tile.alloc : memref<8x8xf32, #tile.scope<shared>>
    %c = tile.alloc : memref<8x8xf32, #tile.scope<fragment>>
    tile.fill %X, %x : memref<?xf32>
    tile.gemm %a, %a, %c : memref<8x8xf32, #tile.scope<shared>>, memref<8x8xf32, #tile.scope<shared>>, memref<8x8xf32, #tile.scope<fragment>>
  }
  return
}

//--- flat.mlir
module attributes {tile.target = #tile.target<kind = nvvm, arch = "sm_80">} {
  func.func @flat(%X: memref<32xi32>) {
    tile.kernel (%b) in (1) threads(32) {
      %t = tile.thread_id 0
      tile_machine.write %t, %X[%t : i32] : i32, memref<32xi32>
    }
    return
  }
}

//--- call.mlir
func.func @recursive() {
  tile.kernel (%b) in (1) threads(32) {
    func.call @recursive() : () -> ()
  }
  return
}

//--- narrow.mlir
func.func @narrow(%x: f8E5M2) -> f8E5M2 {
  %y = arith.mulf %x, %x : f8E5M2
  return %y : f8E5M2
}

//--- foreign.mlir
func.func @foreign(%A: memref<2x2xf16>, %X: memref<2xf32>, %wide: i128) -> i128 {
  %shifted = arith.shli %wide, %wide : i128
  tile.kernel (%b) in (1) threads(32) {
    scf.for %i = %wide to %wide step %wide : i128 {}
  }
  linalg.matvec ins(%A, %X : memref<2x2xf16>, memref<2xf32>) outs(%X : memref<2xf32>)
  return %shifted : i128
}
gpu.module @kernels {
  gpu.func @outlined(%n: index) kernel {
    tile.pipelined %i = %n to %n stages(2) : index {}
    gpu.return
  }
}

//--- mapped.mlir
func.func @mapped(%X: memref<4xi32>) {
  tile.kernel (%bx) in (1) threads(4) {
    tile.parallel (%i) in (4) {
      tile.thread_map over [4] {
      ^bb0(%at: i32):
        tile.owner %at
      }
      tile.store %i, %X[%i] : memref<4xi32>
    }
  }
  return
}
