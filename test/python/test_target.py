"""Spellings of targets."""

import pytest

import tile
import tile.language as T
from tile import TileError
from tile.runtime import cuda_devices
from tile.runtime.cuda_driver import GPU
from tile.target import Target, choose_target, parse_target


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("c", Target("c")),
        ("  LLVM ", Target("llvm")),
        ("c -mcpu=native", Target("c", cpu="native")),
        ("c cpu=x86-64-v3", Target("c", cpu="x86-64-v3")),
        ("cuda -arch=sm_90", Target("cuda", "sm_90")),
        ("nvvm --arch=sm_86", Target("nvvm", "sm_86")),
        ('{"kind": "cuda", "arch": "sm_90"}', Target("cuda", "sm_90")),
        ({"kind": "cuda", "arch": "sm_90", "keys": ["cuda", "gpu"]}, Target("cuda", "sm_90")),
        ("cuda -arch=sm_90a -disable=wgmma,tma", Target("cuda", "sm_90a", disable="tma,wgmma")),
        ({"kind": "nvvm", "disable": ["wgmma", "tma", "tma"]}, Target("nvvm", disable="tma,wgmma")),
        ({"kind": "llvm", "mcpu": "znver4"}, Target("llvm", cpu="znver4")),
    ],
)
def test_spellings(spelling, expected):
    assert parse_target(spelling) == expected
    assert parse_target(str(expected)) == expected


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        ("metal", "unknown target 'metal'"),
        ("cuda sm_90", "look like -arch=sm_90"),
        ("cuda -arch=", "look like -arch=sm_90"),
        ("cuda -ark=sm_90", "unknown target option 'ark'"),
        ("{cuda", "JSON is invalid"),
        ('{"arch": "sm_90"}', "object with kind"),
        (3, "object with kind"),
    ],
)
def test_bad_spellings(spelling, message):
    with pytest.raises(TileError, match=message):
        parse_target(spelling)


@pytest.mark.parametrize(
    ("gpu", "expected"),
    [
        ((9, 0, 227), "sm_90a"),
        ((10, 0, 227), "sm_100"),
        ((8, 6, 99), "sm_86"),
        ((12, 0, 99), "sm_120"),
        # The compiler knows none of these.
        ((8, 8, 99), "sm_86"),
        ((11, 0, 227), "sm_103"),
        ((13, 0, 99), "sm_121"),
        ((13, 0, 300), "sm_103"),
        ((13, 0, 64), "sm_86"),
        ((7, 5, 64), ""),
        (None, ""),
    ],
)
def test_code_that_will_run_is_for_the_gpu(monkeypatch, gpu, expected):
    gpus = [GPU("", *gpu[:2], shared_memory_per_block_optin=gpu[2] << 10)] if gpu else []
    monkeypatch.setattr(cuda_devices, "list_gpus", lambda: gpus)
    monkeypatch.setattr(cuda_devices, "are_mixed", lambda: False)
    monkeypatch.delenv("TILE_SIMULATE", raising=False)
    assert Target("cuda").for_this_machine() == Target("cuda", expected)
    assert Target("nvvm", "sm_89").for_this_machine() == Target("nvvm", "sm_89")
    monkeypatch.setenv("TILE_SIMULATE", "1")
    assert Target("cuda").for_this_machine() == Target("cuda")


def test_the_environment_applies_only_where_no_target_is_named(monkeypatch):
    monkeypatch.delenv("TILE_DEFAULT_TARGET", raising=False)
    assert choose_target(None) is None
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "cuda -arch=sm_90")
    assert choose_target(None) == choose_target("auto") == Target("cuda", "sm_90")
    assert choose_target("c") == Target("c")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "metal")
    with pytest.raises(TileError, match="TILE_DEFAULT_TARGET: unknown target"):
        choose_target(None)


@T.prim_func
def clear(X: T.Tensor((32,), T.float32)):
    with T.Kernel(1, threads=32):
        T.clear(X)


@pytest.mark.parametrize(
    ("options", "configs", "expected"),
    [
        ("-disable=multicast,tma", {}, {"multicast", "tma"}),
        ("-disable=overlap", {"tl.disable_wgmma": True}, {"overlap", "wgmma"}),
        ("-disable=tma", {"tile.disable": "overlap,multicast"}, {"tma", "overlap", "multicast"}),
        ("", {tile.PassConfigKey.TL_DISABLE_TMA_LOWER: True}, {"tma", "tma-store"}),
        ("", {"tl.disable_warp_specialized": True, "tl.disable_wgmma": False}, {"specialize"}),
    ],
)
def test_features_are_disabled(options, configs, expected):
    whole = tile.lower(clear, "nvvm -arch=sm_90a")
    reduced = tile.lower(clear, f"nvvm -arch=sm_90a {options}", pass_configs=configs)
    assert set(whole.lower().features()) - set(reduced.lower().features()) == expected
    assert whole.key_fields != reduced.key_fields
    tile.lower(clear, "llvm", pass_configs=configs)


@pytest.mark.parametrize(
    ("target", "message"),
    [("cuda -disable=tmaa", "cannot disable 'tmaa'"), ("c -disable=tma", "nothing to disable")],
)
def test_only_features_can_be_disabled(target, message):
    with pytest.raises(TileError, match=message):
        tile.lower(clear, target)


@pytest.mark.parametrize(("arch", "version"), [("sm_90", "8.1"), ("sm_90a", "8.4")])
def test_the_ptx_version_of_hopper(arch, version):
    assert f".version {version}\n.target {arch}\n" in tile.lower(clear, f"nvvm -arch={arch}").ptx
