// DEFINE: %{arch} = sm_80
// DEFINE: %{print} = tile-opt %s --tile-set-target="target=nvvm arch=%{arch}" --tile-expand-atomics \
// DEFINE:   --tile-check-mapped --tile-convert-to-nvvm --mlir-print-debuginfo | tile-translate --tile-to-ptx -o %t.ptx
// DEFINE: %{assemble} = ptxas -arch=%{arch} --warning-as-error %t.ptx -o %t.cubin
// RUN: %{print} %if ptxas %{ && %{assemble} %}
// RUN: FileCheck %s --input-file %t.ptx --implicit-check-not=ftz --implicit-check-not=.local
// REDEFINE: %{arch} = sm_89
// RUN: %{print} %if ptxas %{ && %{assemble} %}
// REDEFINE: %{arch} = sm_90a
// RUN: %{print} %if ptxas %{ && %{assemble} %}
// REDEFINE: %{arch} = sm_120
// RUN: %{print}

// CHECK: .target sm_80{{$}}
gpu.module @kernels {
  // CHECK-LABEL: .entry copy_kernel(
  // CHECK: .maxntid 128, 1, 1
  gpu.func @copy_kernel(%X: memref<?xf16> {tile.noalias}, %Y: memref<?xf16> {tile.noalias}) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %id = gpu.thread_id x
    %i = arith.index_cast %id : index to i32
    // CHECK: .loc [[COPY:[0-9]+]] 7 3
    // CHECK: ld.global.nc.{{v4.b32|v2.b64}}
    %x = tile_machine.read %X[%i : i32] aligned : memref<?xf16> -> vector<8xf16> loc("x"("copy.py":7:3))
    // CHECK: bar.sync 0
    gpu.barrier
    // CHECK: .loc [[MACRO:[0-9]+]] 21 5
    // CHECK: st.global.{{v4.b32|v2.b64}}
    tile_machine.write %x, %Y[%i : i32] aligned : vector<8xf16>, memref<?xf16> loc("macro.py":21:5)
    gpu.return
  }

  func.func private @store(%x: f32, %X: memref<?xf32>, %i: i32) attributes {tile.helper} {
    tile_machine.write %x, %X[%i : i32] : f32, memref<?xf32>
    return
  }

  // CHECK-LABEL: .entry rounding_kernel(
  // CHECK-SAME: {{[[:space:]].*}}.ptr .global
  // CHECK: .param .u8
  gpu.func @rounding_kernel(%X: memref<?xf32>, %flag: i1, %x: f32, %y: f32) kernel {
    // CHECK: mul.rn.f32
    // CHECK: add.rn.f32
    // CHECK: div.rn.f32
    // CHECK: sqrt.rn.f32
    // CHECK: div.approx.f32
    // CHECK: cvt.rzi.s32.f32
    %product = arith.mulf %x, %y : f32
    %sum = arith.addf %product, %y : f32
    %quotient = arith.divf %sum, %x : f32
    %root = math.sqrt %quotient : f32
    %fast = arith.divf %root, %y fastmath<afn> : f32
    %i = arith.fptosi %fast : f32 to i32
    // CHECK-NOT: call
    // CHECK: st.global.b32
    scf.if %flag {
      func.call @store(%x, %X, %i) : (f32, memref<?xf32>, i32) -> ()
    }
    gpu.return
  }

  // A short loop is unrolled, so the array stays in registers.
  // CHECK-LABEL: .entry array_kernel(
  gpu.func @array_kernel(%X: memref<?xi32>, %zero: i32) kernel {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c4 = arith.constant 4 : i32
    %kept = memref.alloca() : memref<4xi32, #tile.scope<local>>
    scf.for %i = %c0 to %c4 step %c1 : i32 {
      %x = tile_machine.read %X[%i : i32] : memref<?xi32> -> i32
      tile_machine.write %x, %kept[%i : i32] : i32, memref<4xi32, #tile.scope<local>>
    }
    scf.for %i = %c0 to %c4 step %c1 : i32 {
      %x = tile_machine.read %kept[%i : i32] : memref<4xi32, #tile.scope<local>> -> i32
      %at = arith.subi %zero, %i : i32
      tile_machine.write %x, %X[%at : i32] : i32, memref<?xi32>
    }
    gpu.return
  }

  // CHECK-LABEL: .entry atomics_kernel(
  gpu.func @atomics_kernel(%X: memref<?xf32>, %i: i32, %x: f32, %b: bf16) kernel {
    // CHECK: fence.acq_rel.gpu
    // CHECK: atom.global.add.f32
    // CHECK: fence.acq_rel.gpu
    %0 = tile_machine.update add %x, %X[%i : i32] order(acq_rel) : f32, memref<?xf32>
    // CHECK: ld.relaxed.gpu.global.b32
    // CHECK: atom.relaxed.gpu.global.cas.b32
    %1 = tile_machine.update max %x, %X[%i : i32] : f32, memref<?xf32>
    // CHECK: ld.relaxed.gpu.global.b16
    // CHECK: atom.cas.b16
    %2 = tile_machine.update add %b, %X[%i : i32] : bf16, memref<?xf32>
    gpu.return
  }
}

// CHECK-DAG: .file [[COPY]] "copy.py"
// CHECK-DAG: .file [[MACRO]] "macro.py"
