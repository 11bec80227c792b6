//===- Sim.cpp - The C interface beyond the driver API --------------------===//

#include "Device.h"
#include "Machine/HostMemory.h"

using namespace tile::sim;

bool TileSimSetMachine(int32_t driverVersion, const TileSimDevice *devices,
                       int32_t count) {
  return guarded(Needs::Nothing, [&] {
           require(!gpu().initialized, Result::IllegalState,
                   "cuInit has been called");
           gpu().driverVersion = driverVersion;
           gpu().refusesNewerPtx = true;
           gpu().devices.clear();
           gpu().deviceCount = count;
           for (int32_t i = 0; i < count; ++i) {
             DeviceProfile &device = gpu().devices[i].device;
             device = DeviceProfile::of(devices[i].capability);
             device.sharedBytes = devices[i].sharedBytes;
           }
         }) == Result::Success;
}

int32_t TileSimFindDevice(uint16_t capability) {
  constexpr int32_t firstUnlisted = 1000;
  DeviceProfile device = DeviceProfile::of(
      std::max<unsigned>(capability, DeviceProfile().capability));
  int32_t ordinal = firstUnlisted + int32_t(device.capability);
  guarded(Needs::Nothing, [&] { gpu().devices[ordinal].device = device; });
  return ordinal;
}

uint64_t TileSimRegister(void *host, uint64_t bytes, uint8_t misalignment,
                         bool writable, const char *name) {
  uint64_t address = 0;
  guarded(Needs::Nothing, [&] {
    GlobalMemory::Range &range =
        gpu().memory.map(name, host, bytes, misalignment);
    range.writable = writable;
    address = range.address;
  });
  return address;
}

void TileSimUnregister(uint64_t address) {
  guarded(Needs::Nothing, [&] { gpu().memory.release(address); });
}

void TileSimLendHostMemory(bool isLent) { lendHostMemory(isLent); }

void TileSimGetOptions(TileSimOptions *options) { *options = thread.options; }

void TileSimSetOptions(const TileSimOptions *options) {
  thread.options = *options;
}

uint64_t TileSimParameterBytes(tile::cuda::Function function, uint64_t index) {
  uint64_t bytes = 0;
  guarded(Needs::Nothing, [&] {
    const std::vector<Region> &parameters = unwrap(function).kernel.parameters;
    bytes = index < parameters.size() ? parameters[index].bytes : 0;
  });
  return bytes;
}

void TileSimTakeReport(TileSimReport *report) {
  *report = thread.report;
  thread.report = {};
}

const char *TileSimTakeWarning() {
  if (thread.warnings.empty())
    return nullptr;
  thread.takenWarning = std::move(thread.warnings.front());
  thread.warnings.pop_front();
  return thread.takenWarning.c_str();
}

const char *TileSimLastError() { return thread.error.c_str(); }
