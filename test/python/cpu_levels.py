"""The x86-64 CPUs that tests name, so that a test compiles the same code on every host."""

from tile import _core

AVX2, AVX512, AVX512_DOT = "x86-64-v3", "x86-64-v4", "znver4"
_NEEDS = {"generic": set(), AVX2: {"avx2", "f16c", "fma"}}
_NEEDS[AVX512] = _NEEDS[AVX2] | {"avx512bw", "avx512dq", "avx512f", "avx512vl"}
_NEEDS[AVX512_DOT] = _NEEDS[AVX512] | {"avx512bf16", "avx512vnni"}


def runnable(*cpus):
    """Those of `cpus` whose code the host can run."""
    return [cpu for cpu in cpus if _NEEDS[cpu] <= set(_core.host_features())]


def targets(kind, *cpus):
    return [f"{kind} cpu={cpu}" for cpu in runnable(*cpus)]
