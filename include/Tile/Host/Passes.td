//===- Passes.td - Signatures and the host entry -----------*- tablegen -*-===//

#ifndef TILE_HOST_PASSES_TD
#define TILE_HOST_PASSES_TD

include "Tile/Utils/PassBase.td"

def ResolveSignature : Tile_Pass<"tile-resolve-signature"> {
  let summary = "Turn a program's tensors and symbols into parameters";
  let description = [{
    ```mlir
    func.func @f(%X: memref<?xf32>) -> memref<8xf32> {
      %Y = tile.empty : memref<8xf32>
    ```
    becomes
    ```mlir
    func.func @f(%X: memref<?xf32>, %Y: memref<8xf32> {tile.result = 0},
                 %X_size0: i32 {tile.size}) {
      tile.bind %X sizes(%X_size0) : memref<?xf32>
    ```
    Every parameter gets a name, and `index` becomes `i64`.

    Runs after `--tile-inline-calls` and `--tile-check-ops`.
  }];
}

def GuardSizes : Tile_Pass<"tile-guard-sizes"> {
  let summary = "Have the host entry refuse a call whose sizes would wrap";
  let description = [{
    ```mlir
    %count = arith.muli %m, %n : i32
    tile.kernel (%bx) in (%count) {
    ```
    becomes
    ```mlir
    %count = arith.muli %m, %n : i32
    cf.assert %product_fits_i32, "a size overflows; compute it in int64..."
    tile.kernel (%bx) in (%count) {
    ```
    It checks the arithmetic behind each grid and each tensor's sizes, and signed
    arithmetic on dynamic sizes and constants alone, wherever that is read as a
    number.

    Runs after `--tile-resolve-signature`.
  }];
}

def MarkParameters : Tile_Pass<"tile-mark-parameters"> {
  let summary = "Find the tensors that are written, and those that may be passed in place";
  let description = [{
    ```mlir
    func.func @copy(%X: memref<64xf32>, %Y: memref<64xf32>) {
      tile.parallel (%i) in (64) { Y[i] = X[i] }
    ```
    becomes
    ```mlir
    func.func @copy(%X: memref<64xf32>,
        %Y: memref<64xf32> {tile.in_place = array<i32: 0>, tile.written}) {
    ```
    An output may be the same tensor as an input if that cannot change the result:
    each element is read before it is written, by the iteration that writes it. The
    host entry refuses every other overlap. On a GPU, an output that the call
    itself allocates is never in place, unless the program is exported.

    Runs after `--tile-resolve-signature` and `--tile-expand-collectives`, and
    before every pass that asks whether two tensors may alias.
  }];
}

def BuildHostEntry : Tile_Pass<"tile-build-host-entry",
                               ["::mlir::cf::ControlFlowDialect"]> {
  let summary = "Generate the packed entry that checks a call";
  let description = [{
    ```mlir
    func.func @scale(%X: memref<8xf32>) -> i32 attributes {tile.host}
    ```
    becomes
    ```mlir
    func.func @scale_run(%X: memref<8xf32>) -> i32
    func.func @__tvm_ffi_scale(%self, %args, %num_args, %result) -> i32 {
      tile_machine.require %is_f32, "scale: X must have dtype float32..."
      %X = tile_machine.argument %args[0] data : memref<8xf32>
      %status = call @scale_run(%X)
    ```
    A program with dynamic outputs also gains `<name>_shapes`, which gives their
    sizes. An exported one always does, and gains `<name>_check` too. If it has
    fallbacks, the entry calls the first whose `tile.align` and `tile_machine.assume`
    hold, and refuses a call that suits none.

    Runs after `--tile-cpu-outline-kernels` or `--tile-gpu-outline-kernels`, once
    the alignment that the kernels rely on is settled.
  }];
}

#endif // TILE_HOST_PASSES_TD
