//===- DeviceProfile.cpp - The cards that are simulated -------------------===//

#include "DeviceProfile.h"

namespace tile::sim {

constexpr DeviceProfile laterCards[] = {
    // clang-format off
    { 86,  99 << 10,  82, 1536, 16,   6,  24}, // RTX 3090
    { 87, 163 << 10,  16, 1536, 16,   4,  64}, // AGX Orin
    { 89,  99 << 10, 128, 1536, 24,  72,  24}, // RTX 4090
    { 90, 227 << 10, 132, 2048, 32,  50,  80}, // H100 SXM
    {100, 227 << 10, 148, 2048, 32, 126, 180}, // B200
    {120,  99 << 10, 170, 1536, 24,  96,  32}, // RTX 5090
    // clang-format on
};

DeviceProfile DeviceProfile::of(unsigned capability) {
  DeviceProfile device;
  for (const DeviceProfile &card : laterCards)
    if (card.capability <= capability)
      device = card;
  device.capability = capability;
  return device;
}

} // namespace tile::sim
