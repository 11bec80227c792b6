# The PTX simulator. It uses neither LLVM nor the compiler, and no CUDA toolkit.
add_library(TileSim SHARED
  Checks/Activity.cpp
  Checks/AsyncProxy.cpp
  Checks/Clock.cpp
  Checks/Counters.cpp
  Checks/Faults.cpp
  Checks/Ordering.cpp
  Checks/Profile.cpp
  Checks/RaceDetector.cpp
  Checks/RegisterHazards.cpp
  Device.cpp
  DeviceProfile.cpp
  Driver.cpp
  Instructions/AsyncCopy.cpp
  Instructions/Bits.cpp
  Instructions/BulkCopies.cpp
  Instructions/Clusters.cpp
  Instructions/Compare.cpp
  Instructions/Control.cpp
  Instructions/Convert.cpp
  Instructions/Float.cpp
  Instructions/InstructionSet.cpp
  Instructions/Integer.cpp
  Instructions/Matrix.cpp
  Instructions/Memory.cpp
  Instructions/MemoryBarrier.cpp
  Instructions/Synchronization.cpp
  Instructions/SystemCalls.cpp
  Instructions/Targets.cpp
  Instructions/WarpLevel.cpp
  Instructions/Warpgroup.cpp
  Link/Decoder.cpp
  Link/Kernel.cpp
  Link/Linker.cpp
  LoadedModule.cpp
  Machine/Barriers.cpp
  Machine/Block.cpp
  Machine/BulkCopy.cpp
  Machine/Cluster.cpp
  Machine/GlobalMemory.cpp
  Machine/HostMemory.cpp
  Machine/Launch.cpp
  Machine/MemoryAccess.cpp
  Machine/MemoryBarriers.cpp
  Machine/SharedMemory.cpp
  Machine/SpecialRegisters.cpp
  Machine/TensorMap.cpp
  Machine/Warp.cpp
  Machine/Warpgroups.cpp
  Ptx/FloatFormat.cpp
  Ptx/Lexer.cpp
  Ptx/Parser.cpp
  Ptx/Syntax.cpp
  Ptx/Type.cpp
  Sim.cpp
  Streams.cpp
  Support.cpp
  )
target_include_directories(TileSim PRIVATE .)
target_precompile_headers(TileSim PRIVATE
  <algorithm> <cmath> <functional> <map> <memory> <optional> <string> <unordered_map> <vector>)
# Each operation must round where the code says.
target_compile_options(TileSim PRIVATE -ffp-contract=off)
# The driver API's names must mean ours even when libcuda is loaded too.
target_link_options(TileSim PRIVATE LINKER:-z,defs LINKER:-Bsymbolic)
