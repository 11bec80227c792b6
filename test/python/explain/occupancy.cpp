// Prints how many blocks fit on a multiprocessor, by NVIDIA's own calculator.

#include <cstdio>
#include <cuda_occupancy.h>
#include <initializer_list>

int main() {
  struct Machine {
    int major, minor, threads, sharedKB;
  };
  for (Machine machine : {Machine{8, 0, 2048, 164}, Machine{8, 6, 1536, 100},
                          Machine{8, 9, 1536, 100}, Machine{9, 0, 2048, 228},
                          Machine{8, 7, 1536, 164}, Machine{10, 0, 2048, 228},
                          Machine{10, 3, 2048, 228}, Machine{12, 0, 1536, 100},
                          Machine{12, 1, 1536, 100}})
    for (int threads : {32, 96, 128, 256})
      for (int registers : {16, 42, 100, 255})
        for (int shared : {0, 5000, 49152, 90000}) {
          cudaOccDeviceProp device;
          device.computeMajor = machine.major;
          device.computeMinor = machine.minor;
          device.maxThreadsPerBlock = 1024;
          device.maxThreadsPerMultiprocessor = machine.threads;
          device.regsPerBlock = device.regsPerMultiprocessor = 65536;
          device.warpSize = 32;
          device.numSms = 1;
          device.sharedMemPerBlock = 48 << 10;
          device.sharedMemPerMultiprocessor = machine.sharedKB << 10;
          device.sharedMemPerBlockOptin = (machine.sharedKB - 1) << 10;
          device.reservedSharedMemPerBlock = 1024;
          cudaOccFuncAttributes kernel;
          kernel.maxThreadsPerBlock = threads;
          kernel.numRegs = registers;
          kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
          kernel.maxDynamicSharedSizeBytes = shared;
          cudaOccDeviceState state;
          cudaOccResult result;
          if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel,
                                                      &state, threads, shared))
            return 1;
          std::printf("sm_%d%d %d %d %d %d\n", machine.major, machine.minor,
                      threads, registers, shared,
                      result.activeBlocksPerMultiprocessor);
        }
}
