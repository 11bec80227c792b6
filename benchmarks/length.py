"""Compares the cost of compiling a kernel of the usual length with one ten times as long.

    .venv/bin/python benchmarks/length.py [KIND ...] [--targets llvm nvvm] [--runs 3]

The usual length is about 40 statements, as in flash attention. Each compilation has a process of
its own. Time is the CPU time from reading the file to source, machine code or PTX, so it leaves out
Python's start, which would flatter the ratio. Memory is the process's peak resident size. Each
figure is the least of the runs.
"""

import argparse
import os
import resource
import runpy
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

LIMIT = 12

HEADER = """\
import tile.language as T

@T.prim_func
def main(
    X: T.Tensor((1000, 4000), "float32"),
    Y: T.Tensor((1000, 4000), "float32"),
    A: T.Tensor((1000, 4000), "float16"),
    B: T.Tensor((4000, 4000), "float16"),
    n: T.int32,
):
"""
LAUNCH = "with T.Kernel(16, threads=128) as bx:"

# For each kind: its start, a step, its end, and the steps in the usual length. Step `k` has its own
# constants, so that no two are merged.
KINDS = {
    "elementwise": (
        """
        a = T.alloc_fragment((64, 64), "float32")
        b = T.alloc_fragment((64, 64), "float32")
        T.copy(X[bx * 64, 0], a)
        """,
        """
        for i, j in T.Parallel(64, 64):
            b[i, j] = T.max(a[i, j] * 1.{k}, 0) + X[bx * 64 + i, {k} * 32 + j]
        for i, j in T.Parallel(64, 64):
            a[i, j] = T.exp(-b[i, j]) + a[i, j] * 0.{k}5
        """,
        "T.copy(a, Y[bx * 64, 0])",
        10,
    ),
    "one loop": (
        """
        for i, j in T.Parallel(64, 64):
            x = X[bx * 64 + i, j]
        """,
        """
        |    x = x * 1.{k} + X[bx * 64 + i, {k} + j]
        |    Y[bx * 64 + i, {k} * 16 + j + 4000 * (j >= 16)] = x
        """,
        "",
        20,
    ),
    "copies": (
        """
        s = T.alloc_shared((64, 64), "float32")
        t = T.alloc_shared((64, 64), "float32")
        """,
        """
        T.copy(X[bx * 64, {k} * 32], s)
        for i, j in T.Parallel(64, 64):
            t[i, j] = s[j, i] + {k}
        T.sync_threads()
        T.copy(t, Y[bx * 64, {k} * 32])
        """,
        "",
        8,
    ),
    "products": (
        """
        a = T.alloc_shared((64, 32), "float16")
        b = T.alloc_shared((32, 64), "float16")
        c = T.alloc_fragment((64, 64), "float32")
        """,
        """
        T.clear(c)
        for t in T.Pipelined(n, num_stages=2):
            T.copy(A[bx * 64, t * 32], a)
            T.copy(B[t * 32, {k} * 64], b)
            T.gemm(a, b, c)
        T.copy(c, Y[bx * 64, {k} * 64])
        """,
        "",
        6,
    ),
    "softmax": (
        """
        x = T.alloc_fragment((32, 128), "float32")
        peak = T.alloc_fragment((32,), "float32")
        mass = T.alloc_fragment((32,), "float32")
        """,
        """
        T.copy(X[bx * 32, {k} * 64], x)
        T.reduce_max(x, peak, dim=1)
        for i, j in T.Parallel(32, 128):
            x[i, j] = T.exp(x[i, j] - peak[i])
        T.reduce_sum(x, mass, dim=1)
        for i, j in T.Parallel(32, 128):
            x[i, j] /= mass[i]
        T.copy(x, Y[bx * 32, {k} * 64])
        """,
        "",
        5,
    ),
    "attention": (
        """
        q = T.alloc_shared((64, 64), "float16")
        keys = T.alloc_shared((32, 64), "float16")
        s = T.alloc_fragment((64, 32), "float32")
        p = T.alloc_fragment((64, 32), "float16")
        o = T.alloc_fragment((64, 64), "float32")
        peak = T.alloc_fragment((64,), "float32")
        T.copy(A[bx * 64, 0], q)
        T.clear(o)
        for t in T.Pipelined(n, num_stages=2):
        """,
        """
        |    T.copy(B[t * 32, {k} * 64], keys)
        |    T.gemm(q, keys, s, transpose_B=True, clear_accum=True, policy=T.GemmWarpPolicy.FullRow)
        |    T.reduce_max(s, peak, dim=1)
        |    for i, j in T.Parallel(64, 32):
        |        s[i, j] = T.exp2(s[i, j] - peak[i])
        |    T.copy(s, p)
        |    T.gemm(p, keys, o, policy=T.GemmWarpPolicy.FullRow)
        """,
        "T.copy(o, Y[bx * 64, 0])",
        4,
    ),
    "threads": (
        """
        tx = T.get_thread_binding()
        ring = T.alloc_shared((128,), "float32")
        total = T.alloc_var("float32")
        """,
        """
        x{k} = X[bx * 32 + {k}, tx]
        if x{k} > total:
            total += x{k} * 1.{k}
        else:
            for t in range(n):
                total -= X[t, tx + {k}]
        ring[tx] = total
        total += ring[(tx + {k}) % 128] + T.shfl_xor(total, 1)
        """,
        "Y[bx, tx] = total",
        5,
    ),
    "tiles": (
        """
        f0 = T.alloc_fragment((32, 32), "float32")
        T.clear(f0)
        """,
        """
        s{k} = T.alloc_shared((32, 32), "float32")
        f{k} = T.alloc_fragment((32, 32), "float32")
        T.copy(X[bx * 32, {k} * 32], s{k})
        for i, j in T.Parallel(32, 32):
            f{k}[i, j] = f{before}[i, j] + s{k}[j, i]
        """,
        "T.copy(f{k}, Y[bx * 32, 0])",
        8,
    ),
    "launches": (
        "",
        f"""
        {LAUNCH}
            s = T.alloc_shared((32, 32), "float32")
            T.copy(X[bx * 32, {{k}} * 32], s)
            for i, j in T.Parallel(32, 32):
                Y[bx * 32 + i, j] += s[j, i] * {{k}}
        """,
        "",
        8,
    ),
}


def write_kernel(kind, scale):
    start, step, end, steps = KINDS[kind]
    parts = [(start, 0), *((step, k + 1) for k in range(steps * scale)), (end, steps * scale)]
    body = "".join(textwrap.dedent(text).format(k=k, before=k - 1) for text, k in parts)
    body = body.replace("|", "")
    if LAUNCH not in body:
        body = LAUNCH + "\n" + textwrap.indent(body, "    ")
    return HEADER + textwrap.indent(body, "    ") + "\n"


def compile_once(path, target):
    import tile
    import tile.language

    start = time.process_time()
    artifact = tile.lower(runpy.run_path(path)["main"], target=target)
    if target == "llvm":
        artifact.generate()
    else:
        assert artifact.ptx if target == "nvvm" else artifact.kernel_source
    print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)


def measure(text, target, runs):
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.py")
        path.write_text(text)
        command = [sys.executable, "-Wignore", __file__, "--compile", path, "--targets", target]
        environment = {**os.environ, "TILE_CACHE_MB": "0", "OPENBLAS_NUM_THREADS": "1"}
        outputs = [subprocess.check_output(command, env=environment) for _ in range(runs)]
    return [min(map(float, column)) for column in zip(*map(bytes.split, outputs), strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument("--targets", nargs="+", default=["c", "llvm", "cuda", "nvvm"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--compile", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.compile:
        return compile_once(options.compile, *options.targets)

    print("| Kind | Target | Usual | Ten times as long | Time | Memory |\n" + "|---" * 6 + "|")
    worst = 0
    for kind in options.kinds:
        for target in options.targets:
            usual, long = (measure(write_kernel(kind, n), target, options.runs) for n in (1, 10))
            ratios = [more / less for more, less in zip(long, usual, strict=True)]
            cells = [f"{seconds:.3f} s, {megabytes:.0f} MB" for seconds, megabytes in (usual, long)]
            cells += [f"{ratio:.1f}" for ratio in ratios]
            print(f"| {kind} | `{target}` | {' | '.join(cells)} |", flush=True)
            worst = max(worst, *ratios)
    return f"A ratio is over {LIMIT}." if worst > LIMIT else None


if __name__ == "__main__":
    sys.exit(main())
