//===- Attributes.td - Attributes of the tile dialect ------*- tablegen -*-===//

#ifndef TILE_IR_ATTRIBUTES_TD
#define TILE_IR_ATTRIBUTES_TD

include "Tile/IR/Dialect.td"
include "mlir/IR/EnumAttr.td"

// Cases are numbered by their position, and spelled as given in the IR.
class Tile_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases),
                           I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::mlir::tile";
}

def Tile_Scope : Tile_Enum<"Scope", "who sees a buffer", [
    ["Global", "global"], ["Shared", "shared"], ["Fragment", "fragment"],
    ["Local", "local"]]> {
  let genSpecializedAttr = 0;
}

def Tile_ScopeAttr : EnumAttr<Tile_Dialect, Tile_Scope, "scope"> {
  let summary = "The memory space of a tile";
  let description = [{
    `shared` and `fragment` tiles belong to a block and `local` ones to a
    thread. A memref with no memory space is a global tensor.
  }];
  let assemblyFormat = "`<` $value `>`";
}

// `min` and `max` ignore NaN; `minimum` and `maximum` propagate it.
// `exchange` keeps the second value, and is only for single atomics.
def Tile_Combiner : Tile_Enum<"Combiner", "how two values combine", [
    ["Add", "add"], ["Min", "min"], ["Max", "max"], ["Minimum", "minimum"],
    ["Maximum", "maximum"], ["And", "and"], ["Or", "or"], ["Xor", "xor"],
    ["Exchange", "exchange"]]>;

def Tile_MemoryOrder : Tile_Enum<"MemoryOrder", "the order of an atomic", [
    ["Relaxed", "relaxed"], ["Acquire", "acquire"], ["Release", "release"],
    ["AcqRel", "acq_rel"], ["SeqCst", "seq_cst"]]>;

// Who makes an update that stands outside `tile.parallel`. `tile.atomic` gives
// the meanings.
def Tile_Issuer : Tile_Enum<"Issuer", "who makes an update", [
    ["Thread", "thread"], ["Block", "block"],
    ["ThreadOrBlock", "thread_or_block"],
    ["DistinctThreads", "distinct_threads"]]>;

def Tile_Precision : Tile_Enum<"Precision", "the precision of float32 operands", [
    ["Exact", "exact"], ["TF32", "tf32"]]>;

def Tile_WarpPolicy : Tile_Enum<"WarpPolicy", "how warps share a GEMM", [
    ["Square", "square"], ["FullRow", "full_row"], ["FullCol", "full_col"]]>;

def Tile_Eviction : Tile_Enum<"Eviction", "when a cache should drop data", [
    ["Normal", "normal"], ["First", "first"], ["Last", "last"]]>;

def Tile_ShuffleKind : Tile_Enum<"ShuffleKind", "which lane a shuffle reads", [
    ["Index", "index"], ["Up", "up"], ["Down", "down"], ["Xor", "xor"]]>;

def Tile_VoteKind : Tile_Enum<"VoteKind", "what a vote asks", [
    ["Any", "any"], ["All", "all"], ["Ballot", "ballot"], ["Count", "count"]]>;

def Tile_IEEEKind : Tile_Enum<"IEEEKind", "an operation of IEEE 754", [
    ["Add", "add"], ["Mul", "mul"], ["Div", "div"], ["Sqrt", "sqrt"],
    ["Fma", "fma"]]>;

def Tile_RoundingDirection : Tile_Enum<"RoundingDirection", "how to round", [
    ["Nearest", "rn"], ["Zero", "rz"], ["Up", "ru"], ["Down", "rd"]]>;

def Tile_FenceScope : Tile_Enum<"FenceScope", "who sees a fence's order", [
    ["Block", "block"], ["Device", "device"], ["System", "system"]]>;

def Tile_DotKind : Tile_Enum<"DotKind", "what each 32-bit lane holds", [
    ["Int16Pairs", "i16_pairs"], ["BFloat16Pairs", "bf16_pairs"],
    ["ByteQuads", "u8_i8_quads"]]>;

def Tile_ArgumentField : Tile_Enum<"ArgumentField", "part of an argument", [
    ["Tag", "tag"], ["Flags", "flags"], ["Integer", "integer"],
    ["Real", "real"], ["Data", "data"], ["ByteOffset", "byte_offset"],
    ["DeviceType", "device_type"], ["DeviceId", "device_id"], ["Rank", "rank"],
    ["Dtype", "dtype"], ["Shape", "shape"], ["Stride", "stride"]]>;

def Tile_TargetKind : Tile_Enum<"TargetKind", "what the compiler produces", [
    ["C", "c"], ["LLVM", "llvm"], ["CUDA", "cuda"], ["NVVM", "nvvm"]]> {
  let genSpecializedAttr = 0;
}

def Tile_TargetAttr : AttrDef<Tile_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "The machine that a module is lowered for";
  let description = [{
    ```mlir
    #tile.target<kind = cuda, arch = "sm_80">
    #tile.target<kind = c, arch = "haswell", features = "avx2,f16c,fma">
    ```

    A CPU target with no `arch` is portable. `features` holds only what the
    lowering may use: a CPU's under LLVM's names, and a GPU's under those that
    `--tile-set-target` takes.
  }];
  let parameters = (ins EnumParameter<Tile_TargetKind>:$kind,
                        StringRefParameter<"", "\"\"">:$arch,
                        StringRefParameter<"", "\"\"">:$features);
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    /// The target of the module around `op`; portable C where there is none.
    static TargetAttr lookup(::mlir::Operation *op);

    bool isGPU() const;
    /// 89 for `sm_89`; zero for a CPU.
    unsigned getComputeCapability() const;
    bool hasFeature(::llvm::StringRef feature) const;
    /// The size of a vector register, or of a GPU thread's widest access.
    unsigned getVectorBytes() const;
  }];
}

def Tile_LayoutAttr : AttrDef<Tile_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "How a fragment or a parallel loop is spread over GPU threads";
  let description = [{
    ```mlir
    #tile.layout<4 x d1 * 2, 8 x d0, 4 x same>
    ```

    The digits of a thread's number, least significant first: each has a radix,
    and the dimension and stride along which it steps. Threads that differ in a
    `same` digit hold the same elements. The steps left out are registers.
  }];
  let parameters = (ins ArrayRefParameter<"::mlir::tile::Digit">:$digits);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    Layout getValue() const { return Layout(getDigits()); }
  }];
}

def Tile_SwizzleAttr : AttrDef<Tile_Dialect, "Swizzle"> {
  let mnemonic = "swizzle";
  let summary = "The memory space of a shared tile whose rows are permuted";
  let description = [{
    ```mlir
    memref<128x32xf16, #tile.swizzle<width = 8, rows = 2, phases = 4>>
    ```

    Element `c` of row `r` lies at column `c ^ (r / rows % phases * width)`. Rows
    are the second last dimension. Lowering chooses swizzles; authors do not.

    With `panels = true`, a matrix is stored `width * phases` columns at a time:
    those of every row, and then the next. Hardware that reads or writes a tile by
    itself needs that.
  }];
  let parameters = (ins "int64_t":$width, "int64_t":$rows, "int64_t":$phases,
                        DefaultValuedParameter<"bool", "false">:$panels);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    Swizzle getValue() const {
      return {getWidth(), getRows(), getPhases(), getPanels()};
    }
  }];
}

#endif // TILE_IR_ATTRIBUTES_TD
