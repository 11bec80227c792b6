//===- ArgumentChecker.cpp - Build the checks of a packed call ------------===//

#include "ArgumentChecker.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Host/DLPack.h"
#include "Tile/IR/Names.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Runtime/ABI.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Outline.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using Field = ArgumentField;
using Predicate = KernelBuilder::Predicate;

Value tile::buildIsAligned(KernelBuilder &b, Value address, int64_t bytes) {
  return b.equal(b.binary<arith::AndIOp>(address, b.number(bytes - 1)),
                 b.number(0));
}

std::string ArgumentChecker::getLabel(Value parameter) const {
  return escapeFormat(getName(parameter));
}

bool ArgumentChecker::isOutput(BlockArgument parameter) {
  return program.getArgAttr(parameter.getArgNumber(), attr::result) ||
         program.getArgAttr(parameter.getArgNumber(), attr::workspace);
}

void ArgumentChecker::require(Value condition, const Twine &message,
                              ValueRange values) {
  if (waiver)
    condition = b.either(waiver, condition);
  if (getConstantIntValue(condition).value_or(0) != 0)
    return;
  auto name = program->getAttrOfType<StringAttr>(attr::program);
  RequireOp::create(b, condition,
                    b.getStringAttr(escapeFormat(name) + ": " + message),
                    llvm::map_to_vector(values, [&](Value value) {
                      return b.resize(value, b.getI64Type());
                    }));
}

Value ArgumentChecker::getValue(OpFoldResult mixed) {
  auto value = dyn_cast<Value>(mixed);
  if (!value)
    return b.materialize(mixed);
  return recompute(b, value, program, known);
}

Value ArgumentChecker::read(BlockArgument parameter, Field field, Type type,
                            std::optional<int32_t> dim) {
  auto build = [&]() -> Value {
    return ArgumentOp::create(b, type, cells, parameter.getArgNumber(), field,
                              dim ? b.getI32IntegerAttr(*dim) : IntegerAttr());
  };
  Value isAbsent = absences.lookup(parameter);
  if (!isAbsent || field == Field::Tag || field == Field::Data)
    return build();

  auto choice = scf::IfOp::create(b, type, isAbsent, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(b, b.constant(type, 0));
  b.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(b, build());
  return choice.getResult(0);
}

//===----------------------------------------------------------------------===//
// One argument
//===----------------------------------------------------------------------===//

void ArgumentChecker::checkScalar(BlockArgument scalar) {
  std::string label = getLabel(scalar);
  Type type = scalar.getType();
  Type i64 = b.getI64Type();
  Value tag = read(scalar, Field::Tag, b.getI32Type());
  Value isInteger = b.either(b.equal(tag, b.number(TileTagInteger)),
                             b.equal(tag, b.number(TileTagBool)));
  Value isHuge = b.equal(read(scalar, Field::Flags, b.getI32Type()),
                         b.number(TileFlagAboveInt64));
  Value integer = read(scalar, Field::Integer, i64);
  Type u64 = b.getIntegerType(64, /*isSigned=*/false);

  Value value;
  if (isa<FloatType>(type)) {
    Type f64 = b.getF64Type();
    require(b.either(isInteger, b.equal(tag, b.number(TileTagReal))),
            label + " must be a number");
    Value whole = b.select(isHuge, b.convert(integer, u64, f64),
                           b.convert(integer, i64, f64));
    value = b.convert(
        b.select(isInteger, whole, read(scalar, Field::Real, f64)), f64, type);
  } else {
    require(isInteger, label + " must be an integer");
    unsigned width = type.getIntOrFloatBitWidth();
    Type declared = program.getArgAttr(scalar.getArgNumber(), attr::isUnsigned)
                        ? b.getIntegerType(width, /*isSigned=*/false)
                        : type;
    value = b.convert(integer, i64, type);
    Value fits = b.both(b.negate(isHuge),
                        b.equal(b.convert(value, declared, i64), integer));
    if (declared == u64)
      fits = b.either(isHuge, b.compare(Predicate::sge, integer, b.number(0)));
    if (width != 1)
      require(fits, label + " does not fit " + getDtypeName(declared));
  }
  known.map(scalar, b.named(value, getName(scalar)));
}

/// Checks what must hold before the tensor's shape can be read.
void ArgumentChecker::checkKind(BlockArgument tensor) {
  std::string label = getLabel(tensor);
  auto type = cast<MemRefType>(tensor.getType());
  auto field = [&](Field which) { return read(tensor, which, b.getI32Type()); };
  llvm::SaveAndRestore waived(waiver, absences.lookup(tensor));
  Value tag = field(Field::Tag);
  require(b.either(b.equal(tag, b.number(TileTagTensor)),
                   b.equal(tag, b.number(TileTagTensorObject))),
          label + " must be a tensor");

  Value dtype = field(Field::Dtype);
  Value isAccepted = b.boolean(false);
  for (int32_t accepted :
       program.getArgAttr(tensor.getArgNumber(), attr::packed)
           ? getPackedDtypes()
           : getAcceptedDtypes(type.getElementType()))
    isAccepted = b.either(isAccepted, b.equal(dtype, b.number(accepted)));
  require(isAccepted,
          label + " must have dtype " + getDtypeName(type.getElementType()) +
              ", but has {dtype}",
          dtype);
  Value rank = field(Field::Rank);
  require(b.equal(rank, b.number(type.getRank())),
          label + " must have rank " + Twine(type.getRank()) +
              ", but its shape has rank %lld",
          rank);

  bool isGPU = TargetAttr::lookup(program).isGPU();
  Value device = field(Field::DeviceType);
  auto isOn = [&](TileDeviceType kind) {
    return b.equal(device, b.number(kind));
  };
  require(isGPU ? b.either(isOn(TileDeviceCUDA), isOn(TileDeviceCUDAManaged))
                : isOn(TileDeviceCPU),
          label + " must be on " +
              (isGPU ? "a CUDA device" : "the CPU device"));
  if (!firstTensor && !waiver)
    firstTensor = tensor;
  else if (firstTensor && isGPU)
    require(b.equal(field(Field::DeviceId),
                    read(firstTensor, Field::DeviceId, b.getI32Type())),
            label + " must be on the same device as " + getLabel(firstTensor));
  if (program.getArgAttr(tensor.getArgNumber(), attr::written))
    require(b.equal(b.binary<arith::AndIOp>(field(Field::Flags),
                                            b.number(TileFlagReadOnly)),
                    b.number(0)),
            label + " is written, but is read-only");
}

void ArgumentChecker::checkLayout(BlockArgument tensor) {
  std::string label = getLabel(tensor);
  auto type = cast<MemRefType>(tensor.getType());
  Type i64 = b.getI64Type();
  llvm::SaveAndRestore waived(waiver, absences.lookup(tensor));
  Placement &place = placements[tensor];

  SmallVector<Value> sizes;
  place.isEmpty = b.boolean(false);
  for (auto [dim, size] : llvm::enumerate(getSizes(tensor))) {
    Value expected = sizes.emplace_back(b.resize(getValue(size), i64));
    Value actual = read(tensor, Field::Shape, i64, dim);
    std::string name = isa<Value>(size) ? getLabel(cast<Value>(size)) : "";
    require(b.equal(actual, expected),
            label + " has the wrong shape: dimension " + Twine(dim) +
                " must be " + name + (name.empty() ? "" : " = ") +
                "%lld, but is %lld",
            {expected, actual});
    place.isEmpty = b.either(place.isEmpty, b.equal(expected, b.number(0)));
  }
  llvm::append_range(place.layout, sizes);

  SmallVector<OpFoldResult> declared = getDeclaredStrides(tensor);
  bool isWritten =
      program.getArgAttr(tensor.getArgNumber(), attr::written) != nullptr;
  Value rowMajor = b.i64(1);
  Value lastElement = b.i64(0);
  for (int32_t dim = static_cast<int32_t>(type.getRank()) - 1; dim >= 0;
       --dim) {
    Value expected =
        declared.empty() ? rowMajor : b.resize(getValue(declared[dim]), i64);
    rowMajor = b.mul(rowMajor, sizes[dim]);
    lastElement =
        b.add(lastElement, b.mul(b.sub(sizes[dim], b.number(1)), expected));
    place.layout.push_back(expected);

    Value isUnused = b.either(place.isEmpty, b.equal(sizes[dim], b.number(1)));
    if (isWritten && !declared.empty())
      require(b.either(isUnused, b.negate(b.equal(expected, b.number(0)))),
              label + " is written, but has stride 0 in dimension " +
                  Twine(dim));
    Value actual = read(tensor, Field::Stride, i64, dim);
    require(b.either(isUnused, b.equal(actual, expected)),
            label +
                (declared.empty() ? " must be contiguous"
                                  : " has the wrong strides") +
                ": the stride of dimension " + Twine(dim) +
                " must be %lld, but is %lld",
            {expected, actual});
  }

  Value data = b.named(read(tensor, Field::Data, type), getName(tensor));
  known.map(tensor, data);
  // Nothing is read through its pointer, so any will do.
  if (waiver)
    return;
  place.start = AddressOp::create(b, data);
  int64_t bytes = getElementBytes(type);
  place.end = b.add(place.start,
                    b.mul(b.add(lastElement, b.number(1)), b.number(bytes)));
  require(b.equal(read(tensor, Field::ByteOffset, i64), b.number(0)),
          label + " must have a byte offset of 0");
  require(b.either(place.isEmpty, b.negate(b.equal(place.start, b.number(0)))),
          label + " has no data");
  auto wide =
      program.getArgAttrOfType<IntegerAttr>(tensor.getArgNumber(), attr::align);
  int64_t alignment = std::max(bytes, wide ? wide.getInt() : 1);
  require(b.either(place.isEmpty, buildIsAligned(b, place.start, alignment)),
          label + " is misaligned: it must start at a multiple of " +
              Twine(alignment) + " bytes");
}

void ArgumentChecker::checkOverlap(BlockArgument written, BlockArgument other) {
  const Placement &lhs = placements.at(written);
  const Placement &rhs = placements.at(other);
  Value isSafe = b.either(lhs.isEmpty, rhs.isEmpty);
  isSafe = b.either(isSafe, b.compare(Predicate::ule, lhs.end, rhs.start));
  isSafe = b.either(isSafe, b.compare(Predicate::ule, rhs.end, lhs.start));
  bool allowsInPlace = mayAlias(written, other);
  if (allowsInPlace) {
    Value isSame = b.equal(lhs.start, rhs.start);
    for (auto [a, c] : llvm::zip(lhs.layout, rhs.layout))
      isSame = b.both(isSame, b.equal(a, c));
    isSafe = b.either(isSafe, isSame);
  }
  require(isSafe,
          getLabel(written) + " is written, so it must not overlap " +
              getLabel(other) +
              (allowsInPlace ? " unless they are the same tensor" : ""));
}

//===----------------------------------------------------------------------===//
// The whole call
//===----------------------------------------------------------------------===//

LogicalResult ArgumentChecker::checkInputs() {
  SmallVector<BlockArgument> passed;
  SmallVector<BlockArgument> sizes;
  for (BlockArgument parameter : program.getArguments())
    if (program.getArgAttr(parameter.getArgNumber(), attr::size))
      sizes.push_back(parameter);
    else if (!isa<HandleType>(parameter.getType()))
      passed.push_back(parameter);
  auto labels = llvm::map_range(passed, [&](Value v) { return getLabel(v); });
  require(b.equal(count, b.number(static_cast<int64_t>(passed.size()))),
          "takes " + Twine(passed.size()) + " arguments (" +
              llvm::join(labels, ", ") + "), but got %lld",
          count);

  SmallVector<BlockArgument> inputs, optional;
  for (BlockArgument parameter : passed) {
    if (!isa<MemRefType>(parameter.getType()))
      checkScalar(parameter);
    else if (isOutput(parameter))
      continue;
    else if (llvm::all_of(parameter.getUsers(), llvm::IsaPred<BindOp>))
      optional.push_back(parameter);
    else
      checkKind(inputs.emplace_back(parameter));
  }
  for (BlockArgument tensor : optional) {
    absences[tensor] = b.equal(read(tensor, Field::Tag, b.getI32Type()),
                               b.number(TileTagNone));
    checkKind(tensor);
  }
  solveFromAll(inputs);
  for (BlockArgument size : sizes)
    if (!known.contains(size))
      solveFromFirstGiven(size, optional);
  llvm::append_range(inputs, optional);
  solveFromAll(inputs);
  for (BlockArgument size : sizes)
    if (!known.contains(size))
      return emitError(size.getLoc())
             << "cannot tell " << getName(size)
             << " from the inputs: it must be the only unknown in a linear "
                "size or stride of one of them";
  for (BlockArgument tensor : inputs)
    checkLayout(tensor);
  // Before the caller allocates outputs, whose sizes these may be about.
  for (auto assertion : program.getOps<cf::AssertOp>())
    require(getValue(assertion.getArg()), escapeFormat(assertion.getMsg()));
  return success();
}

void ArgumentChecker::checkOutputs() {
  SmallVector<BlockArgument> tensors;
  for (BlockArgument parameter : program.getArguments()) {
    if (!isa<MemRefType>(parameter.getType()))
      continue;
    if (absences.contains(parameter))
      continue;
    if (isOutput(parameter)) {
      checkKind(parameter);
      checkLayout(parameter);
    }
    for (BlockArgument other : tensors) {
      if (program.getArgAttr(parameter.getArgNumber(), attr::written))
        checkOverlap(parameter, other);
      else if (program.getArgAttr(other.getArgNumber(), attr::written))
        checkOverlap(other, parameter);
    }
    tensors.push_back(parameter);
  }
}
