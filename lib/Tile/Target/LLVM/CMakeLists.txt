set(backends X86 NVPTX ${LLVM_NATIVE_ARCH})
list(REMOVE_DUPLICATES backends)
list(TRANSFORM backends REPLACE "(.+)" "LLVM\\1CodeGen")

add_tile_library(TileTargetLLVM
  Backend.cpp
  CPU.cpp
  JIT.cpp
  Optimize.cpp
  PTX.cpp
  SplitFunctions.cpp

  LINK
  TileIR
  TileNVIDIA
  MLIRBuiltinToLLVMIRTranslation
  MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation
  MLIRNVVMToLLVMIRTranslation
  MLIRTargetLLVMIRExport
  LLVMLinker
  LLVMObject
  LLVMOrcJIT
  LLVMPasses
  ${backends}
  )
