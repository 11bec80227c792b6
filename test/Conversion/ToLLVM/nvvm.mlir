// RUN: tile-opt %s --tile-set-target=target=nvvm --tile-check-mapped --tile-convert-to-nvvm | tile-opt | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: llvm.func @copy_kernel
  // CHECK-SAME: (%[[X:.*]]: !llvm.ptr<1>
  // CHECK-SAME: nvvm.kernel, nvvm.maxntid = array<i32: 128, 1, 1>
  gpu.func @copy_kernel(%X: memref<?xf16>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    // CHECK: llvm.addrspacecast %[[X]]
    // CHECK: nvvm.read.ptx.sreg.tid.x range <i32, 0, 128>
    %id = gpu.thread_id x
    %i = arith.index_cast %id : index to i32
    // CHECK: llvm.load %{{.*}} {alignment = 16 : i64} : !llvm.ptr -> vector<8xf16>
    %x = tile_machine.read %X[%i : i32] aligned : memref<?xf16> -> vector<8xf16>
    %one = arith.constant 1.0 : f16
    // CHECK: llvm.atomicrmw fadd {{.*}} syncscope("device") monotonic
    %old = tile_machine.update add %one, %X[%i : i32] : f16, memref<?xf16>
    gpu.return
  }

  // CHECK: llvm.func @__nv_tanf(f32) -> f32
  func.func private @tanf(f32) -> f32

  // CHECK-LABEL: llvm.func @maths
  func.func @maths(%x: f32) -> (i32, i8) {
    // CHECK: llvm.intr.sqrt
    %a = math.sqrt %x : f32
    // CHECK: llvm.intr.maxnum
    %b = arith.maxnumf %a, %x : f32
    // CHECK: llvm.call @__nv_expf
    %c = math.exp %b : f32
    // CHECK: llvm.call @__nv_fast_expf
    %d = math.exp %c fastmath<afn> : f32
    // CHECK: llvm.call @__nv_tanhf
    %e = math.tanh %d : f32
    // CHECK: llvm.intr.tanh
    %f = math.tanh %e fastmath<afn> : f32
    // CHECK: llvm.call @__nv_tanf
    %g = func.call @tanf(%f) : (f32) -> f32
    // CHECK: llvm.nvvm.f2i.rz
    %word = arith.fptosi %g : f32 to i32
    // CHECK: llvm.nvvm.f2ui.rz
    // CHECK: llvm.intr.umin
    %byte = arith.fptoui %g : f32 to i8
    return %word, %byte : i32, i8
  }
}
