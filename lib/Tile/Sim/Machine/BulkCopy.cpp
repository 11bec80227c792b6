//===- BulkCopy.cpp - The copy engine -------------------------------------===//

#include "Machine/BulkCopy.h"

#include "Checks/Profile.h"
#include "Machine/Cluster.h"

#include <algorithm>
#include <cstring>

namespace tile::sim {

constexpr unsigned unitBytes = DecodedMap::unitBytes;
constexpr unsigned boxAlignment = 128;

AsyncAccess BulkCopy::accessShared(Block &owner, Moment end) const {
  return {warp, laneBit(lane), owner, std::make_shared<Completion>(end)};
}

void BulkCopy::fail(const std::string &detail) const {
  warp.fail(Result::IllegalInstruction, laneBit(lane), "invalid bulk copy",
            detail);
}

//===--- What is copied ---------------------------------------------------===//

void BulkCopy::setRange(Space space, uint64_t address, uint32_t bytes) {
  if (bytes % unitBytes != 0 || bytes > MemoryBarrier::largestCount)
    fail(format("its size must be a multiple of %u bytes that fits in shared "
                "memory, not %u",
                unitBytes, bytes));
  otherSpace = space;
  totalBytes = bytes;
  if (bytes)
    rows.push_back({address, 0, bytes});
}

void BulkCopy::readMap(uint64_t address, unsigned rank) {
  if (address % DecodedMap::alignment != 0)
    warp.fail(Result::MisalignedAddress, laneBit(lane), "misaligned access",
              format("a tensor map must be aligned to %u bytes",
                     DecodedMap::alignment));
  if (address - windows::shared < windows::bytes ||
      address - windows::local < windows::bytes)
    fail("its tensor map must be a kernel's parameter, or lie in global or "
         "constant memory");

  constexpr unsigned part = MemoryAccess::widest;
  MemoryAccess memory(warp, Space::Generic, part);
  uint8_t bytes[sizeof(DecodedMap)];
  for (unsigned offset = 0; offset < sizeof bytes; offset += part)
    memory.load(lane, address + offset, bytes + offset);
  memory.leaveUncounted();
  std::memcpy(&map.emplace(), bytes, sizeof bytes);

  if (!map->isValid())
    fail("its tensor map is not one that cuTensorMapEncodeTiled made");
  if (map->rank != rank)
    fail(format("it has %u coordinates, but its tensor map has rank %u", rank,
                map->rank));
  if (map->isInterleaved ||
      (map->swizzleBytes && map->rowBytes() != map->swizzleBytes))
    warp.fail(Result::NotSupported, laneBit(lane), "unsupported tensor map",
              "the simulator knows no layout for an interleaved box, or for "
              "one whose rows are shorter than its swizzle");
}

const DecodedMap &BulkCopy::setBox(uint64_t mapAddress,
                                   const std::vector<int32_t> &coordinates) {
  readMap(mapAddress, coordinates.size());
  if (int64_t start = coordinates[0] * int64_t(map->strides[0]);
      start % unitBytes != 0)
    fail(format("the box's rows must start at a multiple of %u bytes, but its "
                "innermost coordinate %d is at byte %ld",
                unitBytes, coordinates[0], start));
  startsBeforeTensor =
      *std::min_element(coordinates.begin(), coordinates.end()) < 0;
  findRows(coordinates);
  return *map;
}

void BulkCopy::findRows(const std::vector<int32_t> &coordinates) {
  auto extent = [&](unsigned i) -> unsigned {
    return (map->box[i] + map->steps[i] - 1) / map->steps[i];
  };
  uint64_t count = 1;
  for (unsigned i = 1; i < map->rank; ++i)
    count *= extent(i);
  if (count * map->rowBytes() > MemoryBarrier::largestCount)
    fail(format("a box of %lu bytes does not fit in shared memory",
                count * map->rowBytes()));
  totalBytes = count * map->rowBytes();

  int64_t left = coordinates[0], elementBytes = int64_t(map->strides[0]);
  int64_t begin = std::max<int64_t>(left, 0),
          end = std::min(left + map->box[0], int64_t(map->sizes[0]));
  for (unsigned row = 0; row < count && begin < end; ++row) {
    uint64_t address = map->address + begin * elementBytes;
    bool isInside = true;
    for (unsigned i = 1, rest = row; i < map->rank; rest /= extent(i++)) {
      int64_t at = coordinates[i] + int64_t(rest % extent(i)) * map->steps[i];
      isInside &= at >= 0 && uint64_t(at) < map->sizes[i];
      address += at * map->strides[i];
    }
    if (isInside)
      rows.push_back(
          {address,
           uint32_t(row * map->rowBytes() + (begin - left) * elementBytes),
           uint32_t((end - begin) * elementBytes)});
  }
}

/// Where the bytes at `offset` of a box go, if the box begins at the shared
/// address `base`. The swizzle is a function of the address, not of the offset.
uint32_t BulkCopy::swizzle(uint32_t base, uint32_t offset) const {
  if (!map || !map->swizzleBytes)
    return offset;
  uint32_t line = (base + offset) / boxAlignment;
  return offset ^ (line * unitBytes % map->swizzleBytes);
}

unsigned BulkCopy::sharedAlignment() const {
  return map ? boxAlignment : unitBytes;
}

void BulkCopy::countSectors() const {
  if (otherSpace != Space::Global || rows.empty())
    return;
  uint64_t sectors = 0, bytes = 0, previous = 0;
  for (const Row &row : rows) {
    uint64_t first = row.address / sectorBytes,
             last = (row.address + row.bytes - 1) / sectorBytes;
    sectors += last - first + (first != previous);
    previous = last;
    bytes += row.bytes;
  }
  uint64_t ideal = (bytes + sectorBytes - 1) / sectorBytes;
  warp.launch.report.globalSectors += sectors;
  warp.launch.report.globalSectorsIdeal += ideal;
  if (Profile *profile = Profile::current())
    profile->countBulk(warp, rows[0].bytes, rows[0].address, sectors, ideal);
}

//===--- Loads ------------------------------------------------------------===//

/// The source's bytes in the order of the box, with the fill around them.
std::vector<uint8_t> BulkCopy::gather(Moment end) {
  std::vector<uint8_t> data(totalBytes, map && map->fillsWithNaN ? 0xff : 0);
  MemoryAccess memory(warp, Space::Global, unitBytes);
  memory.actFor(end, warp.ordering.release(laneBit(lane)));
  for (const Row &row : rows)
    std::memcpy(
        &data[row.offset],
        otherSpace == Space::Global
            ? memory.readRange(lane, row.address, row.bytes)
            : accessShared(warp.block, end).read(row.address, row.bytes),
        row.bytes);
  countSectors();

  if (map && map->element >= DecodedMap::TF32) {
    for (size_t at = 0; at < data.size(); at += sizeof(float)) {
      float value;
      std::memcpy(&value, &data[at], sizeof value);
      uint32_t rounded = formats::tf32.encode(value);
      std::memcpy(&data[at], &rounded, sizeof rounded);
    }
  }
  return data;
}

void BulkCopy::load(const Destination &to) {
  LaneMask lanes = laneBit(lane);
  MemoryAccess memory(warp, to.space, sharedAlignment());
  auto [owner, base] =
      memory.findShared(lane, to.address, totalBytes, /*writes=*/true);
  auto [barrierOwner, barrierOffset] =
      MemoryAccess(warp, to.space, sizeof(uint64_t))
          .findShared(lane, to.barrier, sizeof(uint64_t));
  if (owner != barrierOwner && !to.multicast)
    fail("its barrier must be in the block that gets the bytes");
  if (otherSpace == Space::Shared && owner == &warp.block)
    fail("a copy from shared memory must go to another block");

  std::deque<Block> &blocks = warp.block.cluster.blocks;
  uint32_t ranks = to.multicast.value_or(1u << owner->rank);
  if (ranks == 0 || ranks >> blocks.size())
    fail(format("the mask 0x%x must name some of the cluster's %zu blocks",
                ranks, blocks.size()));

  std::vector<std::pair<Block *, MemoryBarrier *>> targets;
  for (unsigned rank : EachLane{ranks}) {
    MemoryBarrier *barrier = MemoryBarriers::find(
        warp, lanes, Space::SharedCluster, remote::at(rank, barrierOffset));
    if (!barrier)
      return;
    targets.emplace_back(&blocks[rank], barrier);
    if (rank == warp.block.rank)
      std::swap(targets.front(), targets.back());
  }

  // The source is read once, and any barrier shows when. That of the issuing
  // block, which comes first, is the one that its threads can wait for.
  Step step = Step::now(warp, lanes);
  Moment read = targets.front().second->completion();
  std::vector<uint8_t> data = gather(read);
  if (otherSpace == Space::Shared)
    warp.block.mustOutlast(
        {step, read, read, "a bulk copy may still read its shared memory"});

  Clock issued = warp.ordering.release(lanes);
  for (auto [block, barrier] : targets) {
    Moment end = barrier->completion();
    block->mustOutlast({step, end, end, "a bulk load is in flight"});
    AsyncAccess access = accessShared(*block, end);
    // The barrier's checks come first, as they know the cause of a race.
    barrier->deliverBytes(warp, lanes, totalBytes, issued);
    uint8_t *tile = access.write(base, totalBytes);
    for (uint32_t offset = 0; offset < totalBytes; offset += unitBytes)
      std::memcpy(tile + swizzle(base, offset), &data[offset], unitBytes);
  }
}

//===--- Stores -----------------------------------------------------------===//

void BulkCopy::store(uint64_t from, const std::optional<Reduction> &reduction) {
  if (startsBeforeTensor)
    fail("a store cannot have a negative coordinate");
  uint32_t base = MemoryAccess(warp, Space::Shared, sharedAlignment())
                      .findShared(lane, from, totalBytes)
                      .offset;

  Warp::BulkGroups &groups = warp.bulkGroups;
  if (!groups.issuers) {
    BlockFacts &facts = warp.launch.blocks;
    groups.reads =
        facts.add({Agent::StoreReads, warp.block.index(), warp.index});
    groups.writes =
        facts.add({Agent::StoreWrites, warp.block.index(), warp.index});
  }
  groups.issuers |= laneBit(lane);
  uint32_t time = groups.committed[lane] + 1;
  Moment read{groups.reads, laneBit(lane), time},
      written{groups.writes, laneBit(lane), time};
  warp.block.mustOutlast({Step::now(warp, laneBit(lane)), read, read,
                          "a bulk store may still read its shared memory"});

  AsyncAccess source = accessShared(warp.block, read);
  MemoryAccess target(warp, Space::Global, unitBytes,
                      {/*strong=*/reduction.has_value()});
  target.actFor(written, warp.ordering.release(laneBit(lane)));
  std::vector<uint8_t> data;
  for (const Row &row : rows) {
    data.resize(alignUp(row.bytes, unitBytes));
    for (uint32_t at = 0; at < row.bytes; at += unitBytes)
      std::memcpy(&data[at],
                  source.readPrefix(base + swizzle(base, row.offset + at),
                                    std::min(unitBytes, row.bytes - at)),
                  unitBytes);
    if (reduction) {
      const uint8_t *present = target.peekRange(lane, row.address, row.bytes);
      unsigned width = reduction->elementBytes;
      for (uint32_t at = 0; at < row.bytes; at += width) {
        uint64_t old = 0, value = 0;
        std::memcpy(&old, present + at, width);
        std::memcpy(&value, &data[at], width);
        value = reduction->apply(old, value);
        std::memcpy(&data[at], &value, width);
      }
    }
    target.writeRange(lane, row.address, data.data(), row.bytes);
  }
  countSectors();
}

void BulkCopy::commitGroup(Warp &warp, LaneMask lanes) {
  for (unsigned lane : EachLane{lanes})
    ++warp.bulkGroups.committed[lane];
}

void BulkCopy::waitForGroups(Warp &warp, LaneMask lanes, uint64_t spared,
                             bool onlyReads) {
  const Warp::BulkGroups &groups = warp.bulkGroups;
  for (unsigned lane : EachLane{lanes & groups.issuers}) {
    if (groups.committed[lane] <= spared)
      continue;
    uint32_t time = groups.committed[lane] - spared;
    Clock done({groups.reads, laneBit(lane), time});
    if (!onlyReads)
      done.join(Clock({groups.writes, laneBit(lane), time}));
    warp.ordering.acquire(laneBit(lane), done);
  }
}

} // namespace tile::sim
