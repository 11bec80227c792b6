"""`tile explain` on sm_90a: partitions, rings, instructions and TMA's traffic."""

import json
import re

from test_explain import EXAMPLES, slow_lines

TARGET = "--target", "cuda -arch=sm_90a"
TENSORS = ", ".join(f"{name}: T.Tensor((n, 512), 'float16')" for name in "ABC")
MATMUL = (
    "a, b = T.alloc_shared((128, 64), 'float16'), T.alloc_shared((256, 64), 'float16')",
    "total = T.alloc_fragment((128, 256), 'float32')",
    "T.clear(total)",
    "for k in T.Pipelined(8, num_stages=3):",
    "    T.copy(A[bx * 128, k * 64], a)",
    "    T.copy(B[0, k * 64], b)",
    "    T.gemm(a, b, total, transpose_B=True)",
    "T.copy(total, C[bx * 128, 0])",
)


def read_page(path):
    return json.loads(re.search(r'id="report"[^>]*>(.*?)</script>', path.read_text(), re.S)[1])


def test_a_persistent_matmul_in_clusters(explain, write_kernel, tmp_path):
    page = tmp_path / "page.html"
    path = write_kernel(TENSORS, *MATMUL, launch="200, threads=256")
    summary = explain(path, *TARGET, "--all", "-o", page, "--size", "n=25600")
    assert not slow_lines(summary) and "stopped early" not in summary
    assert re.search(r"384 threads, .* 19% occupancy", summary)
    for line in (
        "blocks: persistent, in clusters of 2",
        "partition: warps 0-7, the consumer, with 232 registers a thread",
        "partition: warps 8-11, the producer, with 40 registers a thread",
        ":9: a and b, in 3 stages of 49,152 bytes, filled by TMA from the producer, which "
        "multicasts b",
        ":10: TMA load",
        ":11: TMA multicast",
        ":12: wgmma m64n256k16",
        ":13: stmatrix, TMA store",
    ):
        assert f"{line}\n" in summary

    report = read_page(page)
    bulk = {a["buffer"]: a for a in report["accesses"] if a["is_bulk"]}
    found = {name: (a["place"][1], a["verb"]) for name, a in bulk.items()}
    assert found == {"A": (10, "read"), "B": (11, "read"), "C": (13, "written")}
    # B's tile is twice A's, and a pair of blocks reads it once.
    assert bulk["A"]["actual"] == bulk["B"]["actual"] == 2 * bulk["C"]["actual"]
    tiles = {tile["name"]: tile for tile in report["kernels"][0]["shared"]}
    assert tiles["a_full"]["addresses"] is None
    staged = tiles["C_staged"]
    assert staged["panel"] == 64
    assert staged["addresses"][0][64] - staged["addresses"][0][0] == 128 * 128
    assert staged["addresses"][1][0] - staged["addresses"][0][0] == 128 + 16


def test_why_a_feature_is_not_used(explain, write_kernel):
    small = explain(write_kernel(TENSORS, *MATMUL, launch="4, threads=256"), *TARGET, "--all")
    assert not slow_lines(small) and "blocks:" not in small
    assert "the grid does not fill the GPU [persistent]" in small
    assert "the grid does not fill the GPU [multicast]" in small
    odd = explain(write_kernel(TENSORS, *MATMUL, launch="201, threads=256", name="odd.py"), *TARGET)
    [(_, message)] = slow_lines(odd)
    assert message.endswith("along bx is not known to be even [multicast]")


def test_boxes_with_short_rows(explain, write_kernel):
    body = (
        "a = T.alloc_shared((128, 8), 'float16')",
        "for k in T.Pipelined(8, num_stages=2):",
        "    T.copy(A[0, k * 8], a)",
        "    for i in T.Parallel(128):",
        "        C[k, i] = a[i, 0]",
    )
    slow = dict(slow_lines(explain(write_kernel(TENSORS, *body), *TARGET)))
    assert re.match(r"A is read by TMA, moving 2 times .* only 16 bytes", slow["8"])


def test_causal_attention_is_not_slow(explain):
    sizes = (f"-D{size}" for size in ("heads=64", "length=256", "dim=64", "dtype=float16"))
    summary = explain(EXAMPLES / "attention.py", *TARGET, *sizes)
    assert not slow_lines(summary)
    assert re.findall(r"ring at \S+ (\w+), in 2 stages", summary) == ["keys", "values"]
