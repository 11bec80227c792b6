//===- Process.cpp - Compiled code, and the process that runs it ----------===//

#include "Tile/Driver/Process.h"
#include "Tile/Runtime/Cuda.h"
#include "Tile/Runtime/Runtime.h"
#include "Tile/Target/LLVM.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::driver;

/// What generated code may call.
static const std::pair<StringRef, void *> runtimeSymbols[] = {
    {"TileCudaLaunch", reinterpret_cast<void *>(TileCudaLaunch)},
    {"TileCudaLaunchCooperative",
     reinterpret_cast<void *>(TileCudaLaunchCooperative)},
    {"TileCudaLaunchPersistent",
     reinterpret_cast<void *>(TileCudaLaunchPersistent)},
    {"TileCudaLaunchWithMaps",
     reinterpret_cast<void *>(TileCudaLaunchWithMaps)},
    {"TileFail", reinterpret_cast<void *>(TileFail)},
    {"TileLaunch", reinterpret_cast<void *>(TileLaunch)},
    {"dprintf", reinterpret_cast<void *>(TilePrint)},
};

LoadedObject::LoadedObject(const std::string &object) {
  if (llvm::Error error = JIT::load(object, runtimeSymbols).moveInto(code))
    throw Error(llvm::toString(std::move(error)));
}

LoadedObject::~LoadedObject() = default;

uintptr_t LoadedObject::lookup(const std::string &symbol) const {
  if (void *address = code->lookup(symbol))
    return reinterpret_cast<uintptr_t>(address);
  throw Error("the compiled code has no function '" + symbol + "'");
}

std::string driver::getHostCPU() { return llvm::sys::getHostCPUName().str(); }

std::vector<std::string> driver::getHostFeatures() {
  std::vector<std::string> features;
  for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
    if (isPresent)
      features.push_back(name.str());
  llvm::sort(features);
  return features;
}

static std::string findBuildId(const char *notes, size_t bytes) {
  for (const char *end = notes + bytes; notes < end;) {
    const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(notes);
    const char *value = notes + sizeof *note + llvm::alignTo(note->n_namesz, 4);
    if (note->n_type == NT_GNU_BUILD_ID)
      return llvm::toHex(StringRef(value, note->n_descsz), /*LowerCase=*/true);
    notes = value + llvm::alignTo(note->n_descsz, 4);
  }
  return {};
}

/// The linker defines it as the header of the library being linked.
extern "C" const ElfW(Ehdr) elfHeader asm("__ehdr_start");

// Read from memory, because the file may have been replaced since it was
// loaded.
std::string driver::getBuildId() {
  const auto *base = reinterpret_cast<const char *>(&elfHeader);
  ArrayRef segments(
      reinterpret_cast<const ElfW(Phdr) *>(base + elfHeader.e_phoff),
      elfHeader.e_phnum);
  for (const ElfW(Phdr) &segment : segments)
    if (segment.p_type == PT_NOTE)
      if (std::string id = findBuildId(base + segment.p_vaddr, segment.p_memsz);
          !id.empty())
        return id;
  return {};
}
