//===- ScheduleOps.td - Ops that only decide when ----------*- tablegen -*-===//

def Tile_TurnOp : NVIDIA_Op<"turn", [Tile_Synchronizes, Tile_PerThread,
                                     Tile_ActsOutsideMemory]> {
  let summary = "Wait for a warpgroup's turn, or pass it on";
  let description = [{
    `bar.sync` of two warpgroups, or with `pass`, `bar.arrive`. The barrier's `id` is
    one of the `count` from `first` on, which nothing else may use meanwhile. Turns
    only schedule work, and no access relies on them for its order.

    ```mlir
    tile_nvidia.turn %own ids(1, 2)
    tile_nvidia.turn %next ids(1, 2) pass
    ```
  }];
  let arguments = (ins I32:$id,
      ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<12>]>:$first,
      ConfinedAttr<I32Attr, [IntMinValue<2>, IntMaxValue<4>]>:$count,
      UnitAttr:$pass);
  let assemblyFormat = [{
    $id `ids` `(` $first `,` $count `)` (`pass` $pass^)? attr-dict
  }];
  let extraClassDeclaration = [{
    /// How many named barriers a block has.
    static constexpr int64_t barriers = 16;
  }];
}

def Tile_ScheduleFenceOp : NVIDIA_Op<"schedule_fence", [Tile_ActsOutsideMemory]> {
  let summary = "Keep ptxas from moving instructions past this point";
  let description = [{
    ptxas schedules a wait for GEMMs as early as it can, ahead of the arithmetic that
    was meant to overlap them. It moves nothing across `pmevent`, whose only other
    effect is to count an event for a profiler.

    ```mlir
    tile_nvidia.schedule_fence
    ```
  }];
  let assemblyFormat = "attr-dict";
}
