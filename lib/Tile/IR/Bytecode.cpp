//===- Bytecode.cpp - The stored form of the dialect ----------------------===//
//
// Version 2 stores an op's inherent attributes as a dictionary, so an op can
// gain an optional one without a new version. Version 1, which records no
// version, stored them by position.
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"
#include "Tile/IR/Ops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tile;

constexpr uint64_t currentVersion = 2;

void BytecodeVersions::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(currentVersion);
}

std::unique_ptr<DialectVersion>
BytecodeVersions::readVersion(DialectBytecodeReader &reader) const {
  uint64_t version = 0;
  if (failed(reader.readVarInt(version)))
    return nullptr;
  if (version == currentVersion)
    return std::make_unique<DialectVersion>();
  reader.emitError("this tile IR has format version ")
      << version << ", but this release of Tile reads only up to "
      << currentVersion;
  return nullptr;
}

/// The attributes that version 1 stored, in its order. `?` marks an optional
/// one, and `segments` the sizes of three groups of operands.
static StringRef getVersion1Fields(OperationName op) {
  return llvm::StringSwitch<StringRef>(op.stripDialect())
      .Case("assert", "message")
      .Case("atomic", "combiner inBounds? order?")
      .Case("barrier", "id? threads? warp?")
      .Case("bind", "segments")
      .Case("copy", "atomic?")
      .Case("gemm", "policy? precision? transposeA? transposeB?")
      .Case("kernel", "staticExtents threads")
      .Cases({"load", "store"}, "inBounds?")
      .Case("parallel", "staticExtents")
      .Case("pipelined", "stages")
      .Case("print", "format")
      .Case("reduce", "abs? accumulate? combiner dim")
      .Case("scan", "combiner dim reverse?")
      .Case("shuffle", "kind width")
      .Case("slice", "dims segments")
      .Case("symbol", "name")
      .Case("thread_id", "dim")
      .Default("");
}

static LogicalResult readSegments(DialectBytecodeReader &reader,
                                  Attribute &sizes) {
  // MLIR's own format made them a bare array in its version 6.
  if (reader.getBytecodeVersion() < 6)
    return reader.readAttribute(sizes);
  std::array<int32_t, 3> numbers{};
  if (failed(reader.readSparseArray(MutableArrayRef<int32_t>(numbers))))
    return failure();
  sizes = DenseI32ArrayAttr::get(reader.getContext(), numbers);
  return success();
}

static LogicalResult readVersion1(DialectBytecodeReader &reader,
                                  OperationName op, DictionaryAttr &result) {
  NamedAttrList attributes;
  SmallVector<StringRef> fields;
  llvm::SplitString(getVersion1Fields(op), fields);
  for (StringRef name : fields) {
    Attribute value;
    bool isSegments = name == "segments";
    if (failed(isSegments               ? readSegments(reader, value)
               : name.consume_back("?") ? reader.readOptionalAttribute(value)
                                        : reader.readAttribute(value)))
      return failure();
    if (value)
      attributes.set(isSegments ? "operandSegmentSizes" : name, value);
  }
  result = attributes.getDictionary(reader.getContext());
  return success();
}

template <typename Op>
static LogicalResult readAttributes(DialectBytecodeReader &reader,
                                    OperationState &state) {
  DictionaryAttr attributes;
  bool hasVersion = succeeded(reader.getDialectVersion<TileDialect>());
  if (failed(hasVersion ? reader.readAttribute(attributes)
                        : readVersion1(reader, state.name, attributes)))
    return failure();
  return Op::setPropertiesFromAttr(
      state.getOrAddProperties<typename Op::Properties>(), attributes,
      [&] { return reader.emitError(); });
}

static void writeAttributes(DialectBytecodeWriter &writer, Operation *op) {
  Attribute attributes = op->getPropertiesAsAttribute();
  writer.writeAttribute(attributes ? attributes
                                   : DictionaryAttr::get(op->getContext()));
}

// Every op that has an attribute is listed here, or the library does not link.
#define TILE_STORE_BY_NAME(Op)                                                 \
  LogicalResult Op::readProperties(DialectBytecodeReader &reader,              \
                                   OperationState &state) {                    \
    return readAttributes<Op>(reader, state);                                  \
  }                                                                            \
  void Op::writeProperties(DialectBytecodeWriter &writer) {                    \
    writeAttributes(writer, *this);                                            \
  }

TILE_STORE_BY_NAME(AccumulateOp)
TILE_STORE_BY_NAME(AllocOp)
TILE_STORE_BY_NAME(AssertOp)
TILE_STORE_BY_NAME(AtomicOp)
TILE_STORE_BY_NAME(AwaitCopiesOp)
TILE_STORE_BY_NAME(AwaitGemmsOp)
TILE_STORE_BY_NAME(BarrierOp)
TILE_STORE_BY_NAME(BindOp)
TILE_STORE_BY_NAME(BlockVoteOp)
TILE_STORE_BY_NAME(CopyOp)
TILE_STORE_BY_NAME(DeclareMBarriersOp)
TILE_STORE_BY_NAME(ExternOp)
TILE_STORE_BY_NAME(GemmOp)
TILE_STORE_BY_NAME(IEEEOp)
TILE_STORE_BY_NAME(KernelOp)
TILE_STORE_BY_NAME(LaunchHintOp)
TILE_STORE_BY_NAME(LoadOp)
TILE_STORE_BY_NAME(MemoryFenceOp)
TILE_STORE_BY_NAME(ParallelOp)
TILE_STORE_BY_NAME(PartitionOp)
TILE_STORE_BY_NAME(PhaseArriveOp)
TILE_STORE_BY_NAME(PipelinedOp)
TILE_STORE_BY_NAME(PrintOp)
TILE_STORE_BY_NAME(ReduceOp)
TILE_STORE_BY_NAME(ReducerOp)
TILE_STORE_BY_NAME(RegisterHintOp)
TILE_STORE_BY_NAME(ScanOp)
TILE_STORE_BY_NAME(ShuffleOp)
TILE_STORE_BY_NAME(SliceOp)
TILE_STORE_BY_NAME(StoreOp)
TILE_STORE_BY_NAME(SymbolOp)
TILE_STORE_BY_NAME(TensorAtOp)
TILE_STORE_BY_NAME(ThreadIdOp)
TILE_STORE_BY_NAME(ThreadMapOp)
TILE_STORE_BY_NAME(TmaCopyOp)
TILE_STORE_BY_NAME(TmaStoreWaitOp)
TILE_STORE_BY_NAME(WarpReduceOp)
TILE_STORE_BY_NAME(WarpVoteOp)
