"""The x86-64 CPUs that tests name, so that a test compiles the same code on every host."""

import pytest

from tile import _core

AVX2, AVX512, AVX512_DOT = "x86-64-v3", "x86-64-v4", "znver4"
_NEEDS = {"generic": [], AVX2: ["avx2", "f16c", "fma"]}
_NEEDS[AVX512] = [*_NEEDS[AVX2], "avx512bw", "avx512dq", "avx512f", "avx512vl"]
_NEEDS[AVX512_DOT] = [*_NEEDS[AVX512], "avx512bf16", "avx512vnni"]


def skip_unless_runs(cpu):
    missing = sorted(set(_NEEDS[cpu]).difference(_core.host_features()))
    return pytest.mark.skipif(bool(missing), reason=f"this machine lacks {', '.join(missing)}")


def targets(kind, *cpus):
    """A parameter for each CPU, which is skipped where the host cannot run its code."""
    return [pytest.param(f"{kind} cpu={cpu}", marks=skip_unless_runs(cpu)) for cpu in cpus]


def runnable(*cpus):
    """Those of `cpus` whose code the host can run."""
    return [cpu for cpu in cpus if set(_NEEDS[cpu]) <= set(_core.host_features())]
