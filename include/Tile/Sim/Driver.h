//===- Driver.h - The API that the simulator implements ---------*- C++ -*-===//

#ifndef TILE_SIM_DRIVER_H
#define TILE_SIM_DRIVER_H

#include "Tile/Runtime/CudaAPI.h"

#endif // TILE_SIM_DRIVER_H
