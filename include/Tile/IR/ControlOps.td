//===- ControlOps.td - Kernels, loops and early exits ------*- tablegen -*-===//

class Tile_RegionOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [NoTerminator, SingleBlock,
                                  RecursiveMemoryEffects]> {
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

defvar Tile_IsLoop = DeclareOpInterfaceMethods<LoopLikeOpInterface, [
    "getLoopInductionVars", "getLoopLowerBounds", "getLoopUpperBounds",
    "getLoopSteps"]>;

def Tile_KernelOp : Tile_RegionOp<"kernel", [Tile_IterationSpaceOpInterface,
                                             Tile_HasRange]> {
  let summary = "Launch a grid of independent blocks";
  let description = [{
    Runs the body in each block of a grid of one to three dimensions. Every
    thread of a block runs each statement, except for collective operations,
    which the block does once. A grid with an extent below one is empty.

    The kernels of a program run in order, and each sees the writes of those
    before it. A kernel stands directly in its function.

    ```mlir
    tile.kernel (%bx, %by) in (%columns, 4) threads(128) {
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Integer>:$dynamicExtents,
                       DenseI64ArrayAttr:$staticExtents,
                       DenseI32ArrayAttr:$threads);
  let extraClassDeclaration = [{
    int64_t getThreadCount();
  }];
}

def Tile_ParallelOp : Tile_RegionOp<"parallel", [
    Tile_IterationSpaceOpInterface, Tile_IsLoop, Tile_Collective,
    Tile_InKernel]> {
  let summary = "An unordered iteration space, shared by a block's threads";
  let description = [{
    Runs the body once for each point, in any order and on any thread or SIMD
    lane. Two iterations race if one writes an element that the other touches,
    unless both are atomics or both store the same value. A `layout` says which
    of a GPU's threads runs each iteration.

    ```mlir
    tile.parallel (%i, %j) in (16, 64) {
    }
    tile.parallel (%i) in (256) layout(#tile.layout<32 x d0 * 4>) {
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Integer>:$dynamicExtents,
                       DenseI64ArrayAttr:$staticExtents,
                       OptionalAttr<Tile_OpLayout>:$layout);
  let extraClassDeclaration = Tile_StoredLayoutName;
  let builders = [OpBuilder<(ins "ArrayRef<OpFoldResult>":$extents,
                                 CArg<"ArrayRef<Location>", "{}">:$names)>];
  let skipDefaultBuilders = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_PipelinedOp : Tile_RegionOp<"pipelined", [Tile_InKernel, Tile_IsLoop,
    AllTypesMatch<["lowerBound", "upperBound"]>]> {
  let summary = "A serial loop that may overlap its copies with earlier trips";
  let description = [{
    Gives the same result as `scf.for` with step one. `stages` is a hint: how
    many trips may be in flight.

    ```mlir
    tile.pipelined %k = %zero to %steps stages(3) : i32 {
    }
    ```
  }];
  let arguments = (ins Tile_Integer:$lowerBound, Tile_Integer:$upperBound,
                       ConfinedAttr<I32Attr, [IntNonNegative]>:$stages);
}

def Tile_BlockOp : Tile_RegionOp<"block", [Tile_InKernel]> {
  let summary = "A region that a thread may leave early";
  let description = [{
    Around a loop it is the target of `break`, around a loop's body of
    `continue`, and around a kernel's body of a thread's exit. The label says
    which is meant however the loops are rewritten.

    ```mlir
    tile.block %done {
      scf.for %i = %zero to %n step %one : i32 {
        scf.if %found {
          tile.leave %done
        }
      }
    }
    ```
  }];
}

def Tile_LeaveOp : Tile_Op<"leave", [Tile_InKernel, Tile_ActsOutsideMemory]> {
  let summary = "Go to the end of an enclosing `tile.block`";
  let description = [{
    It may leave only `scf.if`, partitions, serial loops and other blocks, and
    none that has results. In `scf.while` it stands in the second region.
  }];
  let arguments = (ins Tile_LabelType:$label);
  let assemblyFormat = "$label attr-dict";
  let hasVerifier = 1;
}
