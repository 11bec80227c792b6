// RUN: tile-opt %s --tile-set-target --tile-convert-to-emitc -o %t.mlir
// RUN: tile-translate %t.mlir --tile-to-c -o %t.kernels.c
// RUN: tile-translate %t.mlir --tile-to-c --part=host -o %t.host.c
// RUN: tile-translate %t.mlir --tile-to-c --part=all -o %t.all.c
// RUN: FileCheck %s --check-prefix=KERNELS --implicit-check-not=TileCell < %t.kernels.c
// RUN: FileCheck %s --check-prefix=HOST --implicit-check-not=tile_launch < %t.host.c

// DEFINE: %{main} = -I%S/../../../include %S/Inputs/host.cpp
// RUN: clang %strict %sanitize -c %t.kernels.c -o %t.kernels.o
// RUN: clang %strict %sanitize -c %t.host.c -o %t.host.o
// RUN: clang++ %sanitize %{main} %t.kernels.o %t.host.o -o %t && %t | FileCheck %s
// RUN: clang %strict -DTILE_RUNTIME -c %t.all.c -o %t.o
// RUN: clang++ %{main} %t.o -o %t && %t | FileCheck %s --check-prefixes=CHECK,RUNTIME
// RUN: %if gcc %{ gcc %strict -O2 -fopenmp -c %t.all.c -o %t.o \
// RUN:   && clang++ %{main} %t.o -l:libgomp.so.1 -o %t && %t | FileCheck %s %}

// CHECK: "X" must have rank 1, not 2
// CHECK-NEXT: status -1
// RUNTIME-NEXT: launch of 5000 blocks with 128 bytes
// CHECK-NEXT: status 0
// CHECK-NEXT: 5000 blocks ran once

// KERNELS: static void mark_blocks(int32_t* X, int64_t first, int64_t last, int8_t* scratch) {
// KERNELS: int32_alias* tile = (int32_alias*)&scratch[64];
func.func private @mark_blocks(%X: memref<?xi32>, %first: i64, %last: i64, %scratch: memref<?xi8>) {
  %0 = arith.constant 15 : i32
  %1 = arith.constant 1 : i64
  %2 = arith.constant 64 : index
  %tile = memref.view %scratch[%2][] : memref<?xi8> to memref<16xi32>
  scf.for %block = %first to %last step %1 : i64 {
    %3 = arith.trunci %block : i64 to i32
    tile_machine.write %3, %tile[%0 : i32] : i32, memref<16xi32>
    %4 = tile_machine.read %tile[%0 : i32] : memref<16xi32> -> i32
    %5 = tile_machine.update add %4, %X[%block : i64] : i32, memref<?xi32>
  }
  return
}

// KERNELS: int32_t mark_kernel(int32_t* X, int64_t n) {
// KERNELS-NEXT: return tile_launch(mark_blocks_task, &(mark_blocks_arguments){X}, n, 128, 900);
// HOST: int32_t mark_kernel(int32_t* X, int64_t n);
func.func @mark_kernel(%X: memref<?xi32>, %n: i64) -> i32 {
  %0 = tile_machine.launch @mark_blocks(%X) blocks(%n) scratch(128) cost(900) : memref<?xi32>
  return %0 : i32
}

// HOST: int32_t __tvm_ffi_mark(void* self, void* args, int32_t count, void* result) {
func.func @__tvm_ffi_mark(%self: !tile.handle, %args: !tile.handle, %count: i32,
                          %result: !tile.handle) -> i32 attributes {tile.host} {
  %1 = arith.constant 1 : i32
  %rank = tile_machine.argument %args[0] rank : i32
  %2 = arith.cmpi eq, %rank, %1 : i32
  %3 = arith.extsi %rank : i32 to i64
  tile_machine.require %2, "\"X\" must have rank 1, not %lld"(%3)
  %X = tile_machine.argument %args[0] data : memref<?xi32>
  %4 = tile_machine.argument %args[0] shape dim(0) : i64
  %5 = tile_machine.argument %args[0] stride dim(0) : i64
  %n = arith.muli %4, %5 : i64
  %6 = func.call @mark_kernel(%X, %n) : (memref<?xi32>, i64) -> i32
  return %6 : i32
}
