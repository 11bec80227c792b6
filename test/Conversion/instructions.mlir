// Both back ends lower a hardware op from its one description.

// RUN: tile-opt %s --tile-set-target="target=nvvm arch=sm_90" --tile-check-mapped --tile-convert-to-nvvm \
// RUN:   | FileCheck %s --check-prefix=NVVM --implicit-check-not=call_intrinsic --implicit-check-not=memref
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90" --tile-convert-to-emitc \
// RUN:   | tile-translate --tile-to-cuda -o %t.cu
// RUN: FileCheck %s --check-prefix=CUDA < %t.cu
// RUN: %if nvcc %{ nvcc -arch=sm_90 -Werror all-warnings -cubin %t.cu -o %t.cubin %}

!shared = memref<32x8xf16, #tile.scope<shared>>
!halves = memref<8xf16, #tile.scope<local>>
!floats = memref<8xf32, #tile.scope<local>>

gpu.module @kernels {
  // NVVM-LABEL: llvm.func @tensor_cores
  // CUDA-LABEL: void tensor_cores(const half* X, float* Y,
  gpu.func @tensor_cores(%X: memref<?xf16>, %Y: memref<?xf32>, %i: i32, %inside: i1) kernel {
    %c0 = arith.constant 0 : i32
    %tile = tile.alloc offset(0) : !shared
    %a = memref.alloca() {alignment = 16} : !halves
    %c = memref.alloca() {alignment = 16} : !floats
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    tile_machine.write %zeros, %c[%c0 : i32] aligned : vector<4xf32>, !floats
    // NVVM: nvvm.cp.async.shared.global %{{.*}}, 16, cache = cg, %{{.*}} : !llvm.ptr<3>, !llvm.ptr<1>, i32
    // CUDA: cp_async_16_or_zero(tile + i, X + i, inside);
    tile_nvidia.async_copy %X[%i : i32] to %tile[%i] bytes(16) if(%inside) : memref<?xf16>, !shared
    // NVVM: nvvm.cp.async.commit.group
    // CUDA-NEXT: cp_async_commit();
    tile_nvidia.async_commit
    // NVVM: nvvm.cp.async.wait.group 0
    // CUDA-NEXT: cp_async_wait<0>();
    tile_nvidia.async_wait 0
    // NVVM: nvvm.barrier0
    // CUDA-NEXT: __syncthreads();
    tile.barrier
    // NVVM: nvvm.ldmatrix {{.*}}layout = #nvvm.mma_layout<col>, num = 4
    // CUDA-NEXT: ldmatrix_x4_trans(a, tile + i, 0);
    tile_nvidia.load_matrix %tile[%i] to %a[%c0] count(4) transpose : !shared, !halves
    // NVVM: llvm.inline_asm has_side_effects "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};", "=f,=f,=f,=f,r,r,r,r,r,r,f,f,f,f"
    // CUDA-NEXT: mma_m16n8k16_f16(a, 2, a, c, 2);
    tile_nvidia.mma %a[%c0] pitch(4), %a[%c0], %c[%c0] pitch(2) k(16) types(f16, f16) : !halves, !halves, !floats
    %sums = tile_machine.read %c[%c0 : i32] aligned : !floats -> vector<4xf32>
    // NVVM: llvm.inline_asm has_side_effects "red.global.add.v4.f32 [$0], {$1, $2, $3, $4};", "l,f,f,f,f,~{memory}"
    // CUDA: atomic_add_f32x4(Y + i, sums);
    %old = tile_machine.update add %sums, %Y[%i : i32] : vector<4xf32>, memref<?xf32>
    gpu.return
  }

  // NVVM-LABEL: llvm.func @scalars
  // CUDA-LABEL: void scalars(
  gpu.func @scalars(%Y: memref<?xf16>, %i: i32, %x: f32, %found: i1) kernel {
    // NVVM: llvm.inline_asm has_side_effects "barrier.sync 1, 64;", "~{memory}"
    // CUDA-NEXT: sync_some_threads<1, 64>();
    tile.barrier id(1) threads(64)
    // NVVM: llvm.inline_asm has_side_effects "barrier.red.or.pred $0, 0, $1;", "=b,b,~{memory}"
    // CUDA-NEXT: bool any = any_thread<0>(found);
    %any = tile_machine.barrier_vote %found
    // NVVM: nvvm.prmt
    // CUDA-NEXT: int32_t lane = extract_byte(i, i);
    %lane = tile_nvidia.extract_byte %i[%i]
    // NVVM: nvvm.shfl.sync down
    // CUDA-NEXT: float y = __shfl_down_sync((uint32_t)i, x, lane, 8);
    %y = tile.shuffle down %x, %lane width(8) mask(%i) : f32
    // NVVM: nvvm.convert.f32x2.to.f8x2
    // CUDA-NEXT: int8_t code = to_e4m3(y);
    %code = tile_nvidia.encode_float8 %y as f8E4M3FN : f32
    // NVVM: nvvm.convert.f8x2.to.f16x2
    // CUDA-NEXT: half h = from_e4m3(code);
    %h = tile_nvidia.decode_float8 %code as f8E4M3FN : i8
    scf.if %any {
      tile_machine.write %h, %Y[%i : i32] : f16, memref<?xf16>
    }
    gpu.return
  }

  // NVVM-LABEL: llvm.func @votes
  // CUDA-LABEL: void votes(
  gpu.func @votes(%Y: memref<?xi32>, %mask: i32, %found: i1) kernel {
    // NVVM: nvvm.vote.sync ballot
    // CUDA-NEXT: int32_t lanes = warp_ballot((uint32_t)mask, found);
    %lanes = tile_nvidia.vote ballot %found mask(%mask)
    // NVVM: nvvm.redux.sync umin
    // CUDA-NEXT: int32_t least = warp_reduce_umin((uint32_t)mask, (uint32_t)lanes);
    %least = tile_nvidia.redux min %lanes unsigned mask(%mask)
    // NVVM: llvm.inline_asm has_side_effects "barrier.red.popc.u32 $0, 1, 64, $1;"
    // CUDA-NEXT: int32_t hits = count_of_some_threads<1, 64>(found);
    %hits = tile_machine.barrier_vote %found count id(1) threads(64)
    tile_machine.write %least, %Y[%hits : i32] : i32, memref<?xi32>
    gpu.return
  }
}

// CUDA-LABEL: // Helpers
// CUDA: template <int pending>
// CUDA-NEXT: void cp_async_wait() {
// CUDA-NEXT: asm volatile("cp.async.wait_group %0;" :: "n"(pending) : "memory");
// CUDA: .f32.f16.f16.f32 {%0, %1, %2, %3}, "
// CUDA-NEXT: "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
// CUDA-NEXT: : "+f"(c[0]), "+f"(c[1]), "+f"(c[c_pitch]), "+f"(c[c_pitch + 1])
