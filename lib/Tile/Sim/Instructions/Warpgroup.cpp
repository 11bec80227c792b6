//===- Warpgroup.cpp - wgmma and setmaxnreg -------------------------------===//
//
// Each warp of a `wgmma` computes 16 rows of the accumulator, from those rows
// of A and all of B. Its registers are laid out as those of `mma.sync`, with
// one m16n8 accumulator after another along N.
//
// The result lands at once, which no correct program can tell.
//
//===----------------------------------------------------------------------===//

#include "Checks/Profile.h"
#include "Instructions/InstructionSet.h"
#include "Instructions/MatrixDescriptor.h"
#include "Machine/Block.h"

#include <algorithm>
#include <cstring>

namespace tile::sim {
namespace {

constexpr unsigned runBytes = MatrixDescriptor::runBytes,
                   coreRows = MatrixDescriptor::coreRows;
constexpr unsigned warpRows = 16, largestN = 256, largestK = 32;
constexpr unsigned lanesPerRow = 4;

/// The types that go together.
struct WgmmaForm {
  std::string_view inputs, accumulators;
};

constexpr WgmmaForm wgmmaForms[] = {{"f16", "f16 f32"},
                                    {"bf16", "f32"},
                                    {"tf32", "f32"},
                                    {"e4m3 e5m2", "f16 f32"},
                                    {"s8 u8", "s32"}};

/// The value of every code of a type of at most 16 bits.
const float *tabulate(Type type) {
  // Decoding happens under the device's lock, and a table never moves.
  static auto *tables = new std::map<std::pair<Type::Kind, const FloatFormat *>,
                                     std::vector<float>>;
  std::vector<float> &table = (*tables)[{type.kind, type.format}];
  for (uint64_t code = table.size(); code >> type.bits == 0; ++code)
    table.push_back(type.isFloat() ? float(type.format->decode(code))
                                   : float(int64_t(type.extend(code))));
  return table.data();
}

/// Turns the elements of A or B into floats, which hold every type exactly.
class Elements {
public:
  Elements() = default;
  explicit Elements(Type type)
      : bytes(type.bytes()), table(bytes < 4 ? tabulate(type) : nullptr) {}

  unsigned perRun() const { return runBytes / bytes; }

  /// Stores the elements of a run `step` apart.
  void decode(const uint8_t *run, float *to, size_t step) const {
    if (bytes == 1)
      return decodeAs<uint8_t>(run, to, step,
                               [&](uint8_t code) { return table[code]; });
    if (bytes == 2)
      return decodeAs<uint16_t>(run, to, step,
                                [&](uint16_t code) { return table[code]; });
    decodeAs<uint32_t>(run, to, step, [](uint32_t code) {
      return bitCast<float>(
          uint32_t(code & ~lowBits(formats::tf32.paddingBits)));
    });
  }

private:
  template <typename Code, typename Decode>
  static void decodeAs(const uint8_t *run, float *to, size_t step,
                       Decode decode) {
    Code codes[runBytes / sizeof(Code)];
    std::memcpy(codes, run, runBytes);
    for (Code code : codes) {
      *to = decode(code);
      to += step;
    }
  }

  unsigned bytes = 0;
  const float *table = nullptr;
};

struct Operand {
  Elements elements;
  bool kMajor = true;
  /// It has either a descriptor or registers.
  Slot descriptor = 0;
  std::vector<Slot> registers;
};

// Both operands are held with K outermost. The padding keeps the elements of a
// column out of one set of the host's cache.
using TileOfA = float[largestK][warpRows];
using TileOfB = float[largestK][largestN + 16];
/// The sums of the products for 16 rows and 8 columns.
using Sums = float[warpRows][coreRows];

class Wgmma {
public:
  explicit Wgmma(Decoder &in);
  void operator()(Warpgroup &group) const;

private:
  void decodeShape(Decoder &in, bool isInteger);
  void decodeImmediates(Decoder &in, Type input);

  template <size_t width>
  static void readShared(Warp &warp, AsyncAccess &access,
                         const Operand &operand, unsigned firstRow,
                         unsigned rows, float (&tile)[largestK][width]);
  void readRegisters(Warp &warp, TileOfA &tile) const;
  void multiply(const TileOfA &left, const TileOfB &right, unsigned column,
                Sums &sums) const;
  void accumulate(Warp &warp, unsigned column, const Sums &sums,
                  bool keeps) const;

  unsigned n = 0, k = 0;
  Type result{};
  std::vector<Slot> accumulator;
  /// For an accumulator of halves: their values.
  const float *halves = nullptr;
  Operand a, b;
  Predicate scaleD{};
  bool negates = false, saturates = false;
};

} // namespace

//===--- Decoding ---------------------------------------------------------===//

Wgmma::Wgmma(Decoder &in) {
  const WgmmaForm *form = std::find_if(
      std::begin(wgmmaForms), std::end(wgmmaForms),
      [&](const WgmmaForm &each) { return in.hasType(1, each.inputs); });
  if (form == std::end(wgmmaForms))
    in.refuse("has unknown types");
  result = in.type(form->accumulators);
  Type input = in.type(form->inputs);
  a.elements = Elements(input);
  b.elements = Elements(in.type(form->inputs));
  k = 2 * a.elements.perRun();
  decodeShape(in, !input.isFloat());
  saturates = !input.isFloat() && in.accept("satfinite");
  halves = result.bits == 16 ? tabulate(result) : nullptr;

  accumulator = in.destinations(0, types::b32, n * result.bits / 64);
  if (in.operand(1).kind == ptx::Operand::Vector)
    a.registers = in.sources(1, types::b32, 4);
  else
    a.descriptor = in.source(1, types::u64);
  b.descriptor = in.source(2, types::u64);
  scaleD = in.predicate(3);
  decodeImmediates(in, input);
}

void Wgmma::decodeShape(Decoder &in, bool isInteger) {
  for (n = 8; n <= largestN; n += isInteger && n >= 32 ? 16 : 8)
    if (in.accept(format("m64n%uk%u", n, k)))
      return;
  in.refuse(format("needs a shape m64nNk%u, where N is %s up to %u", k,
                   isInteger ? "8, 24 or a multiple of 16" : "a multiple of 8",
                   largestN));
}

void Wgmma::decodeImmediates(Decoder &in, Type input) {
  unsigned next = 4;
  auto takeEither = [&](int64_t no, int64_t yes) {
    auto value = int64_t(in.immediate(next++));
    if (value != no && value != yes)
      in.refuse(format("needs %ld or %ld as operand %u", no, yes, next));
    return value == yes;
  };
  if (!input.isFloat())
    return;
  negates = takeEither(1, -1);
  negates ^= takeEither(1, -1);
  if (input.bits != 16)
    return;
  if (a.registers.empty())
    a.kMajor = !takeEither(0, 1);
  b.kMajor = !takeEither(0, 1);
}

//===--- Executing --------------------------------------------------------===//

/// Reads `rows` of A or columns of B. Each core matrix takes one wavefront.
template <size_t width>
void Wgmma::readShared(Warp &warp, AsyncAccess &access, const Operand &operand,
                       unsigned firstRow, unsigned rows,
                       float (&tile)[largestK][width]) {
  MatrixDescriptor descriptor(warp[operand.descriptor][0]);
  for (unsigned outer = 0; outer < rows; outer += coreRows) {
    Footprint footprint;
    for (unsigned half = 0; half < 2; ++half) {
      unsigned inner = half * operand.elements.perRun();
      for (unsigned row = 0; row < coreRows; ++row) {
        uint64_t address = descriptor.locate(
            operand.kMajor, (firstRow + outer) / coreRows, half, row);
        footprint.add(half * coreRows + row, address);
        const uint8_t *run = access.read(address, runBytes);
        if (operand.kMajor)
          operand.elements.decode(run, &tile[inner][outer + row], width);
        else
          operand.elements.decode(run, &tile[inner + row][outer], 1);
      }
    }
    footprint.countWavefronts(runBytes, warp.launch.report);
    if (Profile *profile = Profile::current())
      profile->count(warp, Space::Shared, runBytes, footprint);
  }
}

/// Each register is a core matrix, going down and then across.
void Wgmma::readRegisters(Warp &warp, TileOfA &tile) const {
  for (unsigned i = 0; i < a.registers.size(); ++i) {
    for (unsigned row = 0; row < coreRows; ++row) {
      uint32_t run[lanesPerRow];
      std::copy_n(&warp[a.registers[i]][row * lanesPerRow], lanesPerRow, run);
      a.elements.decode(
          reinterpret_cast<const uint8_t *>(run),
          &tile[i / 2 * a.elements.perRun()][i % 2 * coreRows + row], warpRows);
    }
  }
}

// The products of one instruction are summed as floats, which is exact for
// integers, and then added to the accumulator. Tensor cores keep fewer bits, in
// a way that NVIDIA leaves unspecified.
void Wgmma::multiply(const TileOfA &left, const TileOfB &right, unsigned column,
                     Sums &sums) const {
  using Row = float __attribute__((vector_size(sizeof sums[0])));
  constexpr unsigned together = 4;
  for (unsigned top = 0; top < warpRows; top += together) {
    Row rows[together] = {};
    for (unsigned inner = 0; inner < k; ++inner) {
      Row fromB;
      std::memcpy(&fromB, &right[inner][column], sizeof fromB);
      for (unsigned row = 0; row < together; ++row)
        rows[row] += left[inner][top + row] * fromB;
    }
    std::memcpy(sums[top], rows, sizeof rows);
  }
}

void Wgmma::accumulate(Warp &warp, unsigned column, const Sums &sums,
                       bool keeps) const {
  float sign = negates ? -1 : 1;
  for (unsigned lower = 0; lower < 2; ++lower) {
    // Lane l holds elements 2 * l and 2 * l + 1 of these 8 rows.
    float pairs[warpSize][2];
    std::memcpy(pairs, sums[lower * coreRows], sizeof pairs);
    unsigned pair = column / coreRows * 2 + lower;
    for (unsigned side = 0; side < 2; ++side) {
      Warp::Register &to = warp[accumulator[halves ? pair : 2 * pair + side]];
      auto update = [&](auto add) {
        for (unsigned lane = 0; lane < warpSize; ++lane)
          to[lane] = add(uint32_t(to[lane]), sign * pairs[lane][side]);
      };
      uint32_t kept = keeps ? ~0u : 0;
      if (halves)
        update([&, shift = 16 * side](uint32_t old, float sum) {
          sum += halves[(old & kept) >> shift & 0xffff];
          return (old & 0xffff0000 >> shift) | formats::f16.encode(sum)
                                                   << shift;
        });
      else if (result.isFloat())
        update([&](uint32_t old, float sum) {
          return bitCast<uint32_t>(bitCast<float>(old & kept) + sum);
        });
      else
        update([&](uint32_t old, float sum) {
          int64_t total = int64_t(int32_t(old & kept)) + int64_t(sum);
          return saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX)
                           : total;
        });
    }
  }
}

static void requireUniform(const Warpgroup &group, Slot slot, uint64_t mask,
                           const char *what) {
  uint64_t first = (*group.begin())[slot][0] & mask;
  for (Warp &warp : group) {
    LaneMask others = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      others |= (warp[slot][lane] & mask) != first ? laneBit(lane) : 0;
    if (others)
      warp.fail(Result::IllegalInstruction, others,
                "divergent warpgroup instruction",
                format("%s differs from that of thread %u", what,
                       group.begin()->thread(0)));
  }
}

void Wgmma::operator()(Warpgroup &group) const {
  Warp &first = *group.begin();
  if (first.block.shared.size() > MatrixDescriptor::reach)
    first.fail(Result::NotSupported, allLanes, "too many shared variables",
               "with the simulator's gaps between them, they exceed what a "
               "descriptor can reach");
  if (a.registers.empty())
    requireUniform(group, a.descriptor, lowBits(64), "the descriptor of A");
  requireUniform(group, b.descriptor, lowBits(64), "the descriptor of B");
  requireUniform(group, scaleD.slot, 1, "scale-d");
  for (const Warp &warp : group)
    group.hazards.issue(warp, n * (largestK + 1) + k, accumulator, a.registers);
  std::shared_ptr<const Completion> completion = group.issue(first.pc());

  TileOfB right;
  AsyncAccess ofB(first, allLanes, first.block, completion);
  for (Warp &warp : group)
    if (&warp != &first)
      ofB.addIssuer(warp, allLanes);
  readShared(first, ofB, b, 0, n, right);

  bool keeps = first.whereTrue(scaleD) != 0;
  for (Warp &warp : group) {
    TileOfA left;
    if (a.registers.empty()) {
      AsyncAccess ofA(warp, allLanes, warp.block, completion);
      readShared(warp, ofA, a, warp.index % warpsPerGroup * warpRows, warpRows,
                 left);
    } else {
      readRegisters(warp, left);
    }
    for (unsigned column = 0; column < n; column += coreRows) {
      Sums sums;
      multiply(left, right, column, sums);
      accumulate(warp, column, sums, keeps);
    }
  }
}

//===--- Instructions -----------------------------------------------------===//

/// Calls `act` once all four warps of a warpgroup have come.
template <typename Act>
static Action together(Decoder &in, Act act) {
  gatherAligned(in);
  in.mayTransfer();
  return [act = std::move(act)](Warp &warp, LaneMask) {
    if (Warpgroup *group = warp.block.warpgroups.gather(warp))
      act(*group);
  };
}

static Action wgmma(Decoder &in) {
  std::string_view kind =
      in.expectOneOf("mma_async fence commit_group wait_group");
  if (kind == "fence")
    return together(in, [](Warpgroup &group) { group.hazards.fence(); });
  if (kind == "commit_group")
    return together(in, [](Warpgroup &group) { group.commit(); });
  if (kind == "wait_group")
    return together(in, [spared = in.immediate(0)](Warpgroup &group) {
      group.wait(spared);
    });
  return together(in, Wgmma(in));
}

static Action setRegisterCount(Decoder &in) {
  bool increases = in.expectOneOf("inc dec") == "inc";
  in.type("u32");
  uint64_t count = in.immediate(0);
  if (count < 24 || count > 256 || count % 8 != 0)
    in.refuse(format("needs a multiple of 8 from 24 to 256, not %ld",
                     int64_t(count)));
  const ptx::Function &entry = in.linker.entry();
  if (!entry.mostRegisters &&
      !(entry.residentBlocks && (entry.requiredBlock || entry.largestBlock)))
    in.refuse("is ignored by ptxas unless the entry has .maxnreg, or "
              ".minnctapersm with .maxntid or .reqntid");
  return together(in, [=](Warpgroup &group) {
    group.begin()->block.warpgroups.setRegisters(group, count, increases);
  });
}

void defineWarpgroupOperations(InstructionSet &set) {
  set.define("wgmma", wgmma);
  set.define("setmaxnreg", setRegisterCount);
}

} // namespace tile::sim
