//===- Layout.cpp - Which thread holds which element ----------------------===//

#include "Tile/IR/Layout.h"
#include "Tile/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace mlir::tile;

Layout::Layout(ArrayRef<Digit> given) {
  for (Digit digit : given) {
    if (digit.size == 1)
      continue;
    if (digit.isReplicated())
      digit.stride = 0;
    if (!digits.empty() && digits.back().dim == digit.dim &&
        digits.back().stride * digits.back().size == digit.stride)
      digits.back().size *= digit.size;
    else
      digits.push_back(digit);
  }
}

SmallVector<Digit> Layout::getDigitsAlong(int dim) const {
  SmallVector<Digit> along(llvm::make_filter_range(
      digits, [&](const Digit &digit) { return digit.dim == dim; }));
  llvm::sort(along, [](const Digit &lhs, const Digit &rhs) {
    return lhs.stride < rhs.stride;
  });
  return along;
}

bool Layout::isValid() const {
  return llvm::all_of(digits, [&](const Digit &digit) {
    if (digit.isReplicated())
      return true;
    int64_t span = 1;
    for (const Digit &next : getDigitsAlong(digit.dim)) {
      if (next.stride <= 0 || next.stride % span != 0)
        return false;
      span = next.stride * next.size;
    }
    return true;
  });
}

int64_t Layout::getThreadCount() const {
  int64_t count = 1;
  for (const Digit &digit : digits)
    count *= digit.size;
  return count;
}

int64_t Layout::getThreadsAlong(int dim) const {
  return Layout(getDigitsAlong(dim)).getThreadCount();
}

int64_t Layout::getSpan(int dim) const {
  SmallVector<Digit> along = getDigitsAlong(dim);
  return along.empty() ? 1 : along.back().stride * along.back().size;
}

SmallVector<Layout::Run> Layout::getRegisters(int dim, int64_t extent) const {
  SmallVector<Run> runs;
  int64_t span = 1;
  for (const Digit &digit : getDigitsAlong(dim)) {
    if (digit.stride != span)
      runs.push_back({digit.stride / span, span});
    span = digit.stride * digit.size;
  }
  if (extent > span)
    runs.push_back({llvm::divideCeilSigned(extent, span), span});
  return runs;
}

int64_t Layout::getLocalExtent(int dim, int64_t extent) const {
  int64_t span = getSpan(dim);
  return llvm::divideCeilSigned(extent, span) * (span / getThreadsAlong(dim));
}

int64_t Layout::getWidth(int dim, int64_t extent) const {
  SmallVector<Run> runs = getRegisters(dim, extent);
  return !runs.empty() && runs[0].stride == 1 ? runs[0].size : 1;
}

int64_t Layout::getThreadOffset(int dim, int64_t thread) const {
  int64_t offset = 0;
  for (const Digit &digit : digits) {
    if (thread == 0)
      break;
    if (digit.dim == dim)
      offset += thread % digit.size * digit.stride;
    thread /= digit.size;
  }
  return offset;
}

int64_t Layout::getLocalOffset(int dim, int64_t local) const {
  int64_t offset = 0;
  for (const Run &run : getRegisters(dim, 0)) {
    offset += local % run.size * run.stride;
    local /= run.size;
  }
  return offset + local * getSpan(dim);
}

std::optional<Layout> Layout::divide(int dim, int64_t divisor) const {
  SmallVector<Digit> result;
  for (Digit digit : digits) {
    int64_t span = digit.stride * digit.size;
    if (digit.dim != dim) {
      result.push_back(digit);
    } else if (digit.stride % divisor == 0) {
      result.push_back({digit.size, dim, digit.stride / divisor});
    } else if (divisor % span == 0) {
      result.push_back({digit.size});
    } else if (divisor % digit.stride == 0 && span % divisor == 0) {
      result.push_back({divisor / digit.stride});
      result.push_back({span / divisor, dim, 1});
    } else {
      return std::nullopt;
    }
  }
  return Layout(result);
}

Layout Layout::multiply(int dim, int64_t factor) const {
  SmallVector<Digit> result(getDigits());
  for (Digit &digit : result)
    if (digit.dim == dim)
      digit.stride *= factor;
  return Layout(result);
}

Layout Layout::rename(ArrayRef<int> dims) const {
  SmallVector<Digit> result(getDigits());
  for (Digit &digit : result)
    if (!digit.isReplicated())
      digit.dim = dims[digit.dim];
  return Layout(result);
}

SmallVector<Digit> Layout::split(ArrayRef<int64_t> cuts) const {
  SmallVector<int64_t> sorted(cuts);
  llvm::sort(sorted);
  SmallVector<Digit> result;
  int64_t below = 1;
  for (Digit digit : digits) {
    for (int64_t cut : sorted) {
      int64_t low = cut / below;
      if (cut % below != 0 || low <= 1 || low >= digit.size ||
          digit.size % low != 0)
        continue;
      result.push_back({low, digit.dim, digit.stride});
      digit = {digit.size / low, digit.dim, digit.stride * low};
      below = cut;
    }
    result.push_back(digit);
    below *= digit.size;
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static ParseResult parseDigit(AsmParser &parser, Digit &digit) {
  StringRef dim;
  if (parser.parseInteger(digit.size) || parser.parseKeyword("x"))
    return failure();
  SMLoc place = parser.getCurrentLocation();
  if (parser.parseKeyword(&dim))
    return failure();
  if (dim == "same")
    return success();
  if (!dim.consume_front("d") || dim.getAsInteger(10, digit.dim))
    return parser.emitError(place,
                            "expected a dimension such as d0, or 'same'");
  digit.stride = 1;
  return parser.parseOptionalStar() ? success()
                                    : parser.parseInteger(digit.stride);
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SmallVector<Digit> digits;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
        return parseDigit(parser, digits.emplace_back());
      }))
    return {};
  return parser.getChecked<LayoutAttr>(parser.getContext(), ArrayRef(digits));
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<";
  llvm::interleaveComma(getDigits(), printer, [&](const Digit &digit) {
    printer << digit.size << " x ";
    if (digit.isReplicated())
      printer << "same";
    else
      printer << "d" << digit.dim;
    if (digit.stride > 1)
      printer << " * " << digit.stride;
  });
  printer << ">";
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<Digit> digits) {
  constexpr int64_t maxThreads = 1024;
  int64_t threads = 1;
  for (const Digit &digit : digits) {
    if (digit.size < 1 || digit.size > maxThreads / threads ||
        !llvm::isUInt<30>(digit.stride))
      return emitError() << "a layout has from 1 to " << maxThreads
                         << " threads, and strides below 2^30";
    threads *= digit.size;
  }
  if (!Layout(digits).isValid())
    return emitError() << "along one dimension, a digit's stride must be a "
                          "multiple of the span of those below it";
  return success();
}

LogicalResult SwizzleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  int64_t width, int64_t rows, int64_t phases,
                                  bool /*panels*/) {
  for (int64_t number : {width, rows, phases})
    if (!llvm::isUInt<16>(number) || !llvm::isPowerOf2_64(number))
      return emitError() << "a swizzle takes powers of two below 2^16, not "
                         << number;
  return success();
}
