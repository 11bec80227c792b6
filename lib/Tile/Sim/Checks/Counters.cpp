//===- Counters.cpp - Counts traffic, and combines reports ----------------===//

#include "Checks/Counters.h"

#include <algorithm>

namespace tile::sim {

constexpr unsigned banks = 32, bankBytes = 4;

void Footprint::countWavefronts(unsigned bytes, TileSimReport &report) const {
  // Wide accesses are aligned, so they overlap in all their banks or in none.
  unsigned unit = std::max(bytes, bankBytes);
  unsigned together = banks * bankBytes / unit;
  for (unsigned first = 0; first < warpSize; first += together) {
    uint64_t wanted[banks][warpSize];
    uint8_t counts[banks] = {}, busiest = 0;
    for (unsigned lane :
         EachLane{lanes & LaneMask(lowBits(together) << first)}) {
      uint64_t word = (addresses[lane] & ~uint64_t(unit - 1)) / bankBytes;
      uint64_t *inBank = wanted[word % banks];
      uint8_t &count = counts[word % banks];
      if (std::find(inBank, inBank + count, word) == inBank + count)
        inBank[count++] = word;
      busiest = std::max(busiest, count);
    }
    report.sharedWavefronts += busiest;
    report.sharedWavefrontsIdeal += busiest != 0;
  }
}

void Footprint::countSectors(unsigned bytes, TileSimReport &report) const {
  uint64_t sorted[warpSize];
  unsigned count = 0;
  for (unsigned lane : EachLane{lanes})
    sorted[count++] = addresses[lane];
  std::sort(sorted, sorted + count);

  unsigned distinct = 0;
  for (unsigned i = 0; i < count; ++i) {
    distinct += i == 0 || sorted[i] != sorted[i - 1];
    report.globalSectors +=
        i == 0 || sorted[i] / sectorBytes != sorted[i - 1] / sectorBytes;
  }
  report.globalSectorsIdeal +=
      (distinct * bytes + sectorBytes - 1) / sectorBytes;
}

void accumulate(TileSimReport &total, const TileSimReport &part) {
  if (part.warps && (!total.warps || part.shortestWarp < total.shortestWarp))
    total.shortestWarp = part.shortestWarp;
  total.longestWarp = std::max(total.longestWarp, part.longestWarp);
  total.warps += part.warps;
  total.instructions += part.instructions;
  total.activeLanes += part.activeLanes;
  total.barriers += part.barriers;
  total.sharedWavefronts += part.sharedWavefronts;
  total.sharedWavefrontsIdeal += part.sharedWavefrontsIdeal;
  total.globalSectors += part.globalSectors;
  total.globalSectorsIdeal += part.globalSectorsIdeal;
}

} // namespace tile::sim
