// Memory barriers and the ops of warp roles, through both back ends.

// RUN: tile-opt %s | tile-opt | FileCheck %s --check-prefix=IR
// RUN: tile-opt %s --tile-set-target="target=nvvm arch=sm_90a" --tile-check-mapped --tile-convert-to-nvvm \
// RUN:   | FileCheck %s --check-prefix=NVVM
// RUN: tile-opt %s --tile-set-target="target=cuda arch=sm_90a" --tile-convert-to-emitc \
// RUN:   | tile-translate --tile-to-cuda -o %t.cu
// RUN: FileCheck %s --check-prefix=CUDA < %t.cu

!barriers = memref<4xi64, #tile.scope<shared>>

gpu.module @kernels {
  // CUDA-LABEL: void phases(
  gpu.func @phases(%i: i32, %bytes: i32, %phase: i32) kernel {
    %full = tile.alloc offset(0) : !barriers
    // IR: tile_nvidia.mbarrier_init %{{.*}}[%{{.*}}] arrivals(2) : memref<4xi64
    // NVVM: "mbarrier.init.shared::cta.b64 [$0], 2;", "r,~{memory}"
    // CUDA: mbarrier_init<2>(full + i);
    tile_nvidia.mbarrier_init %full[%i] arrivals(2) : !barriers
    // IR-NEXT: tile_nvidia.mbarrier_init_fence
    // NVVM: nvvm.fence.mbarrier.init
    // CUDA-NEXT: mbarrier_init_fence();
    tile_nvidia.mbarrier_init_fence
    // IR-NEXT: tile_nvidia.mbarrier_expect %{{.*}}[%{{.*}}] bytes(%{{.*}})
    // NVVM: "mbarrier.expect_tx.shared::cta.b64 [$0], $1;", "r,r,~{memory}"
    // CUDA-NEXT: mbarrier_expect(full + i, bytes);
    tile_nvidia.mbarrier_expect %full[%i] bytes(%bytes) : !barriers
    // IR-NEXT: tile_nvidia.mbarrier_arrive %{{.*}}[%{{.*}}] expect(%{{.*}})
    // NVVM: "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", "r,r,~{memory}"
    // CUDA-NEXT: mbarrier_arrive_expect(full + i, bytes);
    tile_nvidia.mbarrier_arrive %full[%i] expect(%bytes) : !barriers
    // IR-NEXT: tile_nvidia.mbarrier_arrive %{{.*}}[%{{[a-z0-9]*}}] :
    // NVVM: "mbarrier.arrive.shared::cta.b64 _, [$0];", "r,~{memory}"
    // CUDA-NEXT: mbarrier_arrive(full + i);
    tile_nvidia.mbarrier_arrive %full[%i] : !barriers
    // IR-NEXT: tile_nvidia.mbarrier_wait %{{.*}}[%{{.*}}] parity(%{{.*}})
    // NVVM: mbarrier.try_wait.parity.shared::cta.b64 done, [$0], $1; @!done bra retry; }", "r,r,~{memory}"
    // CUDA-NEXT: mbarrier_wait(full + i, phase);
    tile_nvidia.mbarrier_wait %full[%i] parity(%phase) : !barriers
    gpu.return
  }

  // CUDA-LABEL: void roles(
  gpu.func @roles(%Y: memref<?xi32>, %i: i32) kernel {
    // IR: tile_nvidia.set_registers 40
    // NVVM: nvvm.setmaxregister decrease 40
    // CUDA-NEXT: decrease_registers_to<40>();
    tile_nvidia.set_registers 40
    // IR-NEXT: tile_nvidia.set_registers 232 increase
    // NVVM: nvvm.setmaxregister increase 232
    // CUDA-NEXT: increase_registers_to<232>();
    tile_nvidia.set_registers 232 increase
    // IR-NEXT: tile_nvidia.elect
    // NVVM: nvvm.elect.sync
    // CUDA-NEXT: elect_one()
    %is_leader = tile_nvidia.elect
    scf.if %is_leader {
      tile_machine.write %i, %Y[%i : i32] : i32, memref<?xi32>
    }
    gpu.return
  }
}
