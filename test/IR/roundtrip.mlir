// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s

#shared = #tile.scope<shared>
#fragment = #tile.scope<fragment>
#local = #tile.scope<local>

// CHECK-LABEL: func @elementwise
// CHECK: %[[N:.*]] = tile.symbol "n" : i32
// CHECK: tile.bind %{{.*}} sizes(%[[N]]) strides(%{{.*}} : i64) : memref<?x8xui8, strided<[?, 1]>>
// CHECK: tile.empty sizes(%[[N]]) : memref<?x8xui8>
// CHECK: tile.kernel (%[[BX:.*]], %{{.*}}) in (%[[N]], 1) threads(32, 2) {
// CHECK: tile.parallel (%[[I:.*]] : i64) in (8) {
// CHECK: tile.load %{{.*}}[%[[BX]], %[[I]] : i64] :
// CHECK: tile.mod
// CHECK: tile.store %{{.*}}[%[[BX]], %[[I]] : i64] in_bounds :
func.func @elementwise(%X: memref<?x8xui8, strided<[?, 1]>>, %m: i8 {tile.unsigned}) -> memref<?x8xui8> {
  %n = tile.symbol "n" : i32
  %pitch = tile.symbol "pitch" : i64
  tile.bind %X sizes(%n) strides(%pitch : i64) : memref<?x8xui8, strided<[?, 1]>>
  %Y = tile.empty sizes(%n) : memref<?x8xui8>
  tile.kernel (%bx, %by) in (%n, 1) threads(32, 2) {
    tile.parallel (%i : i64 loc("i"("kernel.py":7:13))) in (8) {
      %x = tile.load %X[%bx, %i : i64] : memref<?x8xui8, strided<[?, 1]>>
      %y = tile.mod %x, %m : i8
      tile.store %y, %Y[%bx, %i : i64] in_bounds : memref<?x8xui8>
    }
  }
  return %Y : memref<?x8xui8>
}

// CHECK-LABEL: func @collectives
// CHECK: tile.alloc : memref<16x8xf32, #shared>
// CHECK: tile.fill %{{.*}}, %{{.*}} : memref<16x16xf32, #fragment>
// CHECK: tile.pipelined %{{.*}} = %{{.*}} to %{{.*}} stages(2) : i32 {
// CHECK: tile.slice {{.*}} dims [1, 2] : memref<4x16x8xf32> to !tile.slice<16x8xf32>
// CHECK: tile.copy {{.*}} : !tile.slice<16x8xf32> to memref<16x8xf32, #shared>
// CHECK: tile.gemm {{.*}} transpose_b precision(tf32) policy(full_row) :
// CHECK: tile.scan add {{.*}} dim(1) reverse :
// CHECK: tile.reduce max {{.*}} dim(1) abs accumulate :
// CHECK: tile.view {{.*}} : memref<4x4xf32> to memref<16xf32>
// CHECK: tile.copy {{.*}} atomic(add) :
func.func @collectives(%A: memref<4x16x8xf32>, %Out: memref<4x4xf32> {tile.result = 0}) {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i32
  %zero = arith.constant 0.0 : f32
  tile.kernel (%bx) in (1) threads(128) {
    %a = tile.alloc : memref<16x8xf32, #shared>
    %c = tile.alloc : memref<16x16xf32, #fragment>
    %peak = tile.alloc : memref<16xf32, #fragment>
    tile.fill %c, %zero : memref<16x16xf32, #fragment>
    tile.pipelined %k = %c0 to %c4 stages(2) : i32 {
      %page = tile.slice %A[%k, %c0, %c0] dims [1, 2] : memref<4x16x8xf32> to !tile.slice<16x8xf32>
      tile.copy %page to %a : !tile.slice<16x8xf32> to memref<16x8xf32, #shared>
      tile.gemm %a, %a, %c transpose_b precision(tf32) policy(full_row)
          : memref<16x8xf32, #shared>, memref<16x8xf32, #shared>, memref<16x16xf32, #fragment>
    }
    tile.scan add %c to %c dim(1) reverse : memref<16x16xf32, #fragment> to memref<16x16xf32, #fragment>
    tile.reduce max %c to %peak dim(1) abs accumulate : memref<16x16xf32, #fragment> to memref<16xf32, #fragment>
    %flat = tile.view %Out : memref<4x4xf32> to memref<16xf32>
    tile.copy %peak to %flat atomic(add) : memref<16xf32, #fragment> to memref<16xf32>
  }
  return
}

// CHECK-LABEL: func @threads
// CHECK: tile.block %[[EXIT:.*]] {
// CHECK: tile.thread_id 0
// CHECK: tile.leave %[[EXIT]]
// CHECK: tile.shuffle xor {{.*}} width(16) mask(%{{.*}}) : f32
// CHECK: tile.barrier id(1) threads(64)
// CHECK: tile.atomic add {{.*}}[] order(seq_cst) : memref<f32>
// CHECK: tile.saturate %{{.*}} : f32 to f8E4M3FN
func.func @threads(%Total: memref<f32>, %stop: i1, %x: f32) {
  %all = arith.constant -1 : i32
  tile.kernel (%bx) in (1) threads(64) {
    tile.block %exit {
      %tid = tile.thread_id 0
      scf.if %stop {
        tile.leave %exit
      }
      %other = tile.shuffle xor %x, %tid width(16) mask(%all) : f32
      tile.barrier id(1) threads(64)
      %old = tile.atomic add %other, %Total[] order(seq_cst) : memref<f32>
      %code = tile.saturate %old : f32 to f8E4M3FN
      %var = tile.alloc : memref<f8E4M3FN, #local>
      tile.store %code, %var[] : memref<f8E4M3FN, #local>
    }
  }
  return
}

// CHECK-LABEL: func private @blocks
// CHECK: tile_machine.read {{.*}} mask(%{{.*}} : vector<4xi1>) : memref<?xf32> -> vector<4xf32>
// CHECK: tile_machine.write {{.*}} aligned streaming : vector<4xf32>, memref<?xf32>
// CHECK: tile_machine.update max {{.*}} unsigned : i32, memref<?xf32>
// CHECK: tile_machine.element %{{.*}}[%{{.*}} : i64] : memref<?xf32> -> memref<1xf32>
// CHECK: tile_machine.atomic_read %{{.*}} : memref<1xf32> -> i32
// CHECK: tile_machine.compare_swap %{{.*}} from %{{.*}} to %{{.*}} order(acq_rel) : i32, memref<1xf32>
// CHECK: tile_machine.atomic_fence release
// CHECK: tile_machine.address
// CHECK: tile_machine.prefetch {{.*}} locality(2)
// CHECK: tile_machine.dot i16_pairs
// CHECK: tile_machine.fence
func.func private @blocks(%A: memref<?xf32>, %first: i64, %last: i64) {
  %inside = arith.constant dense<true> : vector<4xi1>
  %ones = arith.constant dense<1> : vector<4xi32>
  %one = arith.constant 1 : i32
  %x = tile_machine.read %A[%first : i64] mask(%inside : vector<4xi1>) : memref<?xf32> -> vector<4xf32>
  tile_machine.write %x, %A[%last : i64] aligned streaming : vector<4xf32>, memref<?xf32>
  %old = tile_machine.update max %one, %A[%last : i64] unsigned : i32, memref<?xf32>
  %element = tile_machine.element %A[%last : i64] : memref<?xf32> -> memref<1xf32>
  %bits = tile_machine.atomic_read %element : memref<1xf32> -> i32
  %seen = tile_machine.compare_swap %element from %bits to %one order(acq_rel) : i32, memref<1xf32>
  tile_machine.atomic_fence release
  %start = tile_machine.address %A : memref<?xf32>
  tile_machine.prefetch %A[%last] locality(2) : memref<?xf32>
  %sum = tile_machine.dot i16_pairs %ones, %ones, %ones : vector<4xi32>, vector<4xi32>
  tile_machine.fence
  return
}

// CHECK-LABEL: func @host
// CHECK: tile_machine.argument %{{.*}}[0] shape dim(0) : i64
// CHECK: tile_machine.require %{{.*}}, "got %lld"(%{{.*}})
// CHECK: tile_machine.launch @blocks(%{{.*}}) blocks(%{{.*}}) scratch(0) cost(10) : memref<?xf32>
func.func @host(%args: !tile.handle, %ok: i1) -> i32 {
  %n = tile_machine.argument %args[0] shape dim(0) : i64
  %A = tile_machine.argument %args[0] data : memref<?xf32>
  tile_machine.require %ok, "got %lld"(%n)
  %status = tile_machine.launch @blocks(%A) blocks(%n) scratch(0) cost(10) : memref<?xf32>
  return %status : i32
}
