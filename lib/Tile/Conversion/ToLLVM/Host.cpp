//===- Host.cpp - Lower argument checks and launches to LLVM --------------===//
//
// The symbols added here have a dot in their names, which keeps them apart from
// the author's.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Runtime/ABI.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cstddef>

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Builds host code in front of an op.
class HostBuilder : public ImplicitLocOpBuilder {
public:
  HostBuilder(Operation *op, ConversionPatternRewriter &rewriter)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter), rewriter(rewriter),
        module(op->getParentOfType<ModuleOp>()),
        function(op->getParentOfType<FunctionOpInterface>()) {}

  Type getPointerType() { return getType<LLVM::LLVMPointerType>(); }

  Value constant(int64_t value, unsigned width = 64) {
    return LLVM::ConstantOp::create(*this, getIntegerType(width), value);
  }

  Value offset(Value base, size_t bytes) {
    return LLVM::GEPOp::create(*this, getPointerType(), getI8Type(), base,
                               LLVM::GEPArg(static_cast<int32_t>(bytes)));
  }

  Value load(Type type, Value base, size_t bytes) {
    return LLVM::LoadOp::create(*this, type, offset(base, bytes));
  }

  Value loadElement(Value array, Value index) {
    Value address = LLVM::GEPOp::create(*this, getPointerType(), getI64Type(),
                                        array, ValueRange(index));
    return LLVM::LoadOp::create(*this, getI64Type(), address);
  }

  /// A C string.
  Value string(StringRef text) {
    return LLVM::createGlobalString(getLoc(), *this, getFreshName("string"),
                                    (text + Twine('\0')).str(),
                                    LLVM::Linkage::Private);
  }

  /// Stores `values` in a struct on the stack, and returns its address.
  Value pack(ValueRange values) {
    Type type = getStructType(values.getTypes());
    Value packed;
    {
      InsertionGuard guard(*this);
      setInsertionPointToStart(&function.front());
      packed =
          LLVM::AllocaOp::create(*this, getPointerType(), type, constant(1));
    }
    for (auto [index, value] : llvm::enumerate(values))
      LLVM::StoreOp::create(*this, value,
                            member(packed, values.getTypes(), index));
    return packed;
  }

  Value member(Value packed, TypeRange types, size_t index) {
    return LLVM::GEPOp::create(
        *this, getPointerType(), getStructType(types), packed,
        ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)});
  }

  /// Calls a function of the runtime, which returns a status.
  Value callRuntime(StringRef name, ValueRange arguments,
                    std::optional<ValueRange> variadic = {}) {
    return buildExternalCall(*this, getLoc(), module, name, getI32Type(),
                             arguments, variadic)
        .getResult();
  }

  /// Adds a function to the module. `buildBody` gets its arguments and returns
  /// its result, if it has one.
  LLVM::LLVMFuncOp define(StringRef name, Type result, ArrayRef<Type> inputs,
                          function_ref<Value(ValueRange)> buildBody) {
    InsertionGuard guard(*this);
    setInsertionPoint(function);
    auto defined = LLVM::LLVMFuncOp::create(
        *this, name, LLVM::LLVMFunctionType::get(result, inputs),
        LLVM::Linkage::Internal);
    Block *entry = defined.addEntryBlock(*this);
    setInsertionPointToEnd(entry);
    LLVM::ReturnOp::create(*this, buildBody(entry->getArguments()));
    return defined;
  }

  std::string getFreshName(const Twine &stem) {
    for (unsigned number = 0;; ++number)
      if (std::string name = (stem + "." + Twine(number)).str(); !lookup(name))
        return name;
  }

  Operation *lookup(StringRef name) { return module.lookupSymbol(name); }

  /// The type of `op`'s result in LLVM.
  Type getResultType(Operation *op) {
    Type type = op->getResult(0).getType();
    return isa<MemRefType, HandleType>(type) ? getPointerType() : type;
  }

  ConversionPatternRewriter &rewriter;

private:
  Type getStructType(TypeRange types) {
    return LLVM::LLVMStructType::getLiteral(getContext(),
                                            llvm::to_vector(types));
  }

  ModuleOp module;
  FunctionOpInterface function;
};

} // namespace

/// The product of the extents after `dim`.
static Value buildRowMajorStride(HostBuilder &b, Value tensor, Value dim) {
  Value shape = b.load(b.getPointerType(), tensor, offsetof(TileTensor, shape));
  Value rank = LLVM::SExtOp::create(
      b, b.getI64Type(),
      b.load(b.getI32Type(), tensor, offsetof(TileTensor, rank)));
  Value one = b.constant(1);
  auto loop = scf::ForOp::create(b, LLVM::AddOp::create(b, dim, one), rank, one,
                                 /*initArgs=*/one);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(loop.getBody());
  Value product =
      LLVM::MulOp::create(b, loop.getRegionIterArg(0),
                          b.loadElement(shape, loop.getInductionVar()));
  scf::YieldOp::create(b, product);
  return loop.getResult(0);
}

/// `stride(tensor, dim)`, which all arguments share to keep host code small.
static LLVM::LLVMFuncOp getStrideFunction(HostBuilder &b) {
  constexpr StringLiteral name = "tensor.stride";
  if (Operation *existing = b.lookup(name))
    return cast<LLVM::LLVMFuncOp>(existing);
  Type pointer = b.getPointerType();
  Type i64 = b.getI64Type();
  auto defined = b.define(name, i64, {pointer, i64}, [&](ValueRange inputs) {
    Value tensor = inputs[0];
    Value dim = inputs[1];
    Value strides = b.load(pointer, tensor, offsetof(TileTensor, strides));
    Value isGiven = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, strides,
                                         LLVM::ZeroOp::create(b, pointer));
    auto choice = scf::IfOp::create(b, i64, isGiven, /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(choice.thenBlock());
    scf::YieldOp::create(b, b.loadElement(strides, dim));
    b.setInsertionPointToEnd(choice.elseBlock());
    scf::YieldOp::create(b, buildRowMajorStride(b, tensor, dim));
    return choice.getResult(0);
  });
  defined->setAttr(attr::host, b.getUnitAttr());
  return defined;
}

/// `tensor(cell)`. For None it gives the cell, which reads as a null `data`.
static LLVM::LLVMFuncOp getTensorFunction(HostBuilder &b) {
  constexpr StringLiteral name = "cell.tensor";
  if (Operation *existing = b.lookup(name))
    return cast<LLVM::LLVMFuncOp>(existing);
  Type pointer = b.getPointerType();
  auto defined = b.define(name, pointer, {pointer}, [&](ValueRange inputs) {
    Value cell = inputs[0];
    Value tag = b.load(b.getI32Type(), cell, offsetof(TileCell, tag));
    auto when = [&](TileTag wanted, Value then, Value otherwise) -> Value {
      Value matches = LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, tag,
                                           b.constant(wanted, 32));
      return LLVM::SelectOp::create(b, matches, then, otherwise);
    };
    Value held = b.load(pointer, cell, offsetof(TileCell, tensor));
    Value inObject = b.offset(held, TileObjectHeaderBytes);
    return when(TileTagNone, cell, when(TileTagTensorObject, inObject, held));
  });
  defined->setAttr(attr::host, b.getUnitAttr());
  return defined;
}

static Value lower(HostBuilder &b, ArgumentOp op, ArgumentOp::Adaptor adaptor) {
  Value cells = adaptor.getCells();
  auto fromCell = [&](Type type, size_t offset) {
    return b.load(type, cells, op.getPosition() * sizeof(TileCell) + offset);
  };
  auto getTensor = [&] {
    Value cell = b.offset(cells, op.getPosition() * sizeof(TileCell));
    return LLVM::CallOp::create(b, getTensorFunction(b), cell).getResult();
  };
  Type type = b.getResultType(op);
  switch (op.getField()) {
  case ArgumentField::Tag:
    return fromCell(type, offsetof(TileCell, tag));
  case ArgumentField::Flags:
    return fromCell(type, offsetof(TileCell, flags));
  case ArgumentField::Integer:
    return fromCell(type, offsetof(TileCell, integer));
  case ArgumentField::Real:
    return fromCell(type, offsetof(TileCell, real));
  case ArgumentField::Data:
    return b.load(type, getTensor(), offsetof(TileTensor, data));
  case ArgumentField::ByteOffset:
    return b.load(type, getTensor(), offsetof(TileTensor, byteOffset));
  case ArgumentField::DeviceType:
    return b.load(type, getTensor(), offsetof(TileTensor, deviceType));
  case ArgumentField::DeviceId:
    return b.load(type, getTensor(), offsetof(TileTensor, deviceId));
  case ArgumentField::Rank:
    return b.load(type, getTensor(), offsetof(TileTensor, rank));
  case ArgumentField::Dtype:
    // The code, bits and lanes, as one little-endian word.
    return b.load(type, getTensor(), offsetof(TileTensor, dtypeCode));
  case ArgumentField::Shape:
    return b.load(
        type,
        b.load(b.getPointerType(), getTensor(), offsetof(TileTensor, shape)),
        *op.getDim() * sizeof(int64_t));
  case ArgumentField::Stride:
    return LLVM::CallOp::create(b, getStrideFunction(b),
                                {getTensor(), b.constant(*op.getDim())})
        .getResult();
  }
  llvm_unreachable("unknown argument field");
}

/// The `TileTask` that unpacks arguments of `types` and calls the op's callee.
static LLVM::LLVMFuncOp defineTask(HostBuilder &b, LaunchOp op,
                                   TypeRange types) {
  Type pointer = b.getPointerType();
  Type i64 = b.getI64Type();
  auto buildBody = [&](ValueRange inputs) {
    SmallVector<Value> arguments;
    for (auto [index, type] : llvm::enumerate(types))
      arguments.push_back(
          LLVM::LoadOp::create(b, type, b.member(inputs[0], types, index)));
    llvm::append_range(arguments, inputs.slice(1, op.getScratch() ? 3 : 2));
    auto callee = cast<FunctionOpInterface>(b.lookup(op.getCallee()));
    func::CallOp::create(b, op.getCalleeAttr(), callee.getResultTypes(),
                         arguments);
    return Value();
  };
  return b.define(b.getFreshName(op.getCallee() + ".task"),
                  b.getType<LLVM::LLVMVoidType>(), {pointer, i64, i64, pointer},
                  buildBody);
}

static Value lower(HostBuilder &b, LaunchOp op, LaunchOp::Adaptor adaptor) {
  ValueRange arguments = adaptor.getArguments();
  Value task =
      LLVM::AddressOfOp::create(b, defineTask(b, op, arguments.getTypes()));
  return b.callRuntime("TileLaunch",
                       {task, b.pack(arguments), adaptor.getBlocks(),
                        b.constant(op.getScratchAttr().getInt()),
                        b.constant(op.getCostAttr().getInt())});
}

static Value lower(HostBuilder &b, DescribeTensorOp op,
                   DescribeTensorOp::Adaptor adaptor) {
  SmallVector<Value> box = llvm::map_to_vector(
      op.getBox(), [&](int64_t extent) { return b.constant(extent); });
  return b.pack({adaptor.getStorage(), b.constant(op.getBytes(), 32),
                 b.constant(op.getSwizzle(), 32),
                 b.constant(static_cast<int64_t>(box.size()), 32),
                 b.pack(adaptor.getSizes()), b.pack(adaptor.getStrides()),
                 b.pack(box)});
}

static Value lower(HostBuilder &b, LaunchGPUOp op,
                   LaunchGPUOp::Adaptor adaptor) {
  SmallVector<Value> parameters;
  unsigned maps = op.getNumTensorMaps();
  for (Value argument : adaptor.getArguments().drop_back(maps)) {
    if (argument.getType().isInteger(1))
      argument = LLVM::ZExtOp::create(b, b.getI8Type(), argument);
    parameters.push_back(b.pack(argument));
  }
  auto firstMap = static_cast<int64_t>(parameters.size());
  llvm::append_range(parameters, adaptor.getArguments().take_back(maps));
  ArrayRef<int32_t> threads = op.getThreads();
  SmallVector<Value> arguments{adaptor.getLaunchContext(),
                               b.string(op.getKernel().getLeafReference()),
                               adaptor.getGridX(),
                               adaptor.getGridY(),
                               adaptor.getGridZ(),
                               b.constant(threads[0], 32),
                               b.constant(threads[1], 32),
                               b.constant(threads[2], 32),
                               b.constant(op.getSharedBytes(), 32),
                               b.pack(parameters)};
  if (maps == 0 && !op.getPersistent() && !op.getCooperative())
    return b.callRuntime("TileCudaLaunch", arguments);
  arguments.append({b.constant(firstMap, 32), b.constant(maps, 32)});
  return b.callRuntime(op.getPersistent()    ? "TileCudaLaunchPersistent"
                       : op.getCooperative() ? "TileCudaLaunchCooperative"
                                             : "TileCudaLaunchWithMaps",
                       arguments);
}

static Value lower(HostBuilder &b, RequireOp op, RequireOp::Adaptor adaptor) {
  Block *before = op->getBlock();
  Block *holds = b.rewriter.splitBlock(before, op->getIterator());
  Block *fails = b.createBlock(before->getParent(), before->getParent()->end());
  if (std::optional<StringRef> message = op.getMessage())
    b.callRuntime("TileFail", b.string(*message), adaptor.getValues());
  LLVM::ReturnOp::create(b, b.constant(-1, 32));
  b.setInsertionPointToEnd(before);
  LLVM::CondBrOp::create(b, adaptor.getCondition(), holds, fails);
  return {};
}

namespace {

template <typename Op>
struct HostLowering : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    HostBuilder b(op, rewriter);
    if (Value result = lower(b, op, adaptor))
      rewriter.replaceOp(op, result);
    else
      rewriter.eraseOp(op);
    return success();
  }
};

} // namespace

void tile::populateHostPatterns(const LLVMTypeConverter &converter,
                                RewritePatternSet &patterns) {
  patterns.add<HostLowering<ArgumentOp>, HostLowering<DescribeTensorOp>,
               HostLowering<LaunchOp>, HostLowering<LaunchGPUOp>,
               HostLowering<RequireOp>>(converter);
}
