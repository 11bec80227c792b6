"""`tile.autotune` and `AutoTuner`: what they choose, what they reject and what they store."""

import ctypes
import json
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tile
import tile.language as T
from tile import TileError
from tile.autotuner import (
    AutoTuner,
    TuningRecord,
    feature_choices,
    set_autotune_inputs,
    stored_records,
)
from tile.autotuner.isolation import find_fault

pytestmark = pytest.mark.usefixtures("cold_cache")

QUICK = {"warmup": 0, "rep": 1}
BLOCKS = [{"block": 16}, {"block": 32}, {"block": 64}]


def doubling(n=128, block=32, fault=""):
    """B = 2 A, unless `fault` names a way to go wrong."""
    if fault == "trace":
        raise ValueError("no such tiling")

    @T.prim_func
    def main(A: T.Tensor((n,), "float32"), B: T.Tensor((n,), "float32")):
        with T.Kernel(T.ceildiv(n, block), threads=1) as bx:
            if fault == "hang":
                while A[0] < 2:
                    B[0] += 1
            if fault == "assert":
                T.device_assert(A[0] > 1e6)
            for i in T.Parallel(block):
                if fault == "race":
                    B[0] = A[i]
                B[bx * block + i] = A[bx * block + i] * (3 if fault == "wrong" else 2)

    return main


def double(a):
    return np.multiply(a, 2)


def tuned(configs=BLOCKS, **options):
    return tile.autotune(configs=configs, **QUICK, **options)(tile.jit(out_idx=-1)(doubling))


def reasons(kernel):
    return [trial.get("rejected") for trial in kernel.tuning.trials]


class CountingExecutor(ThreadPoolExecutor):
    jobs = 0

    def submit(self, *arguments):
        self.jobs += 1
        return super().submit(*arguments)


def test_the_fastest_is_chosen_and_progress_is_shown(monkeypatch, capsys):
    times = {16: 3.0, 32: 1.0, 64: 2.0}
    kernels = iter(times.values())
    monkeypatch.setattr("tile.profiler.profiler.do_bench", lambda *_, **__: next(kernels, 9.0))
    kernel = tuned(ref_prog=double)(100)
    assert kernel.get_tuner_result() == {"latency": 1, "config": {"block": 32}, "ref_latency": 9}
    assert kernel(np.ones(100, np.float32)).tolist() == [2] * 100
    progress = capsys.readouterr().err
    assert "compiled 3 of 3" in progress
    assert "[3/3] block=64: 2 ms" in progress
    assert "chose [2/3] block=32" in progress


def test_each_kind_of_failure_is_rejected_with_its_reason(capsys):
    faults = {
        "trace": "failed to trace: ValueError: no such tiling",
        "race": "failed to compile: ",
        "wrong": "wrong results: B differs in 12",
        "assert": "it failed to run: ",
    }
    kernel = tuned({"fault": [*faults, ""]}, ref_prog=double)()
    assert kernel.config == {"fault": ""}
    progress = capsys.readouterr().err
    for expected, reason in zip(faults.values(), reasons(kernel), strict=False):
        assert expected in reason
        assert reason in progress
    assert "test_autotune.py:" in reasons(kernel)[1]


def test_a_crash_is_met_in_another_process():
    assert find_fault(lambda: ctypes.string_at(0), 60) == "it crashed: Segmentation fault"


def test_a_search_with_no_survivor_gives_every_reason():
    with pytest.raises(TileError, match=r"(?s)fault=hang: it did not finish in 0.2 s.*no such til"):
        tuned({"fault": ["hang", "trace"]}, timeout=0.2)()
    assert not stored_records()


def test_without_a_reference_the_odd_one_out_is_rejected():
    configs = [{"fault": "wrong"}, *BLOCKS]
    assert reasons(tuned(configs)()) == [
        "its results differ from those that 3 others share",
        *[None] * 3,
    ]
    assert not any(reasons(tuned(configs, skip_check=True)()))


def test_results_with_the_same_bytes_are_compared_once(monkeypatch):
    compared, check = [], tile.autotuner.tolerance.check
    monkeypatch.setattr(tile.autotuner.tolerance, "check", lambda *a: compared.append(check(*a)))
    configs = [{"block": b, "fault": "wrong" * (b == 8)} for b in (16, 32, 64, 8)]
    kernel = tuned(configs, ref_prog=double)()
    assert len(compared) == 1 and [bool(reason) for reason in reasons(kernel)] == [0, 0, 0, 1]


def test_a_manual_check_replaces_the_comparison():
    def is_half_as_much_again(ours, theirs):
        np.testing.assert_allclose(ours[0], theirs[0] * 1.5, rtol=1e-6)

    options = {"ref_prog": double, "manual_check_prog": is_half_as_much_again}
    assert tuned({"fault": ["", "wrong"]}, **options)().config == {"fault": "wrong"}


def scaling(configs, dtype="float32", **options):
    """Y = X * factor + shift, but only in whole blocks, and with `spike` added to one element."""

    @tile.autotune(configs=configs, **QUICK, **options)
    @tile.jit
    def scale(X, block=1, factor=2, shift=0, spike=0):
        n = T.const("n")
        X: T.Tensor((n,), dtype)
        Y = T.empty((n,), dtype)
        with T.Kernel(n // block, threads=32) as b:
            for i in T.Parallel(block):
                k = b * block + i
                Y[k] = X[k] * factor + shift + T.if_then_else(k == 7, spike, 0)
        return Y

    return scale


def verdicts(function, *inputs):
    return [reason is None for reason in reasons(function.compile(*inputs))]


@pytest.mark.parametrize(
    ("dtype", "value"), [("float32", 1), ("float32", 0), ("float32", np.nan), ("int32", 0)]
)
@pytest.mark.parametrize("reference", [double, None])
def test_an_output_that_is_not_all_written_is_rejected(dtype, value, reference):
    x = np.full(1030, value, dtype)
    scale = scaling({"block": [1, 2, 64]}, dtype, ref_prog=reference)
    assert verdicts(scale, x) == [True, True, False]
    if reference:
        with pytest.raises(TileError, match="differs in 6 of"):
            scaling({"block": [32, 64]}, dtype, ref_prog=reference)(x)


def test_a_majority_that_skips_the_same_tail_does_not_win():
    with pytest.raises(TileError, match="it skips 6 elements of Y that another one writes"):
        scaling({"block": [1, 32, 64]})(np.ones(1030, np.float32))


@pytest.mark.parametrize(
    "reference", [None, lambda x, y: x * 2, lambda x, y: np.copyto(y, x * 2)], ids=range(3)
)
def test_an_argument_that_was_right_beforehand_hides_nothing(reference):
    @tile.autotune(configs={"block": [1, 2, 64, 1024]}, ref_prog=reference, **QUICK)
    @tile.jit
    def twice(X: T.Tensor((130,), "float32"), Y: T.Tensor((130,), "float32"), block):
        with T.Kernel(2, threads=32) as b:
            for i in T.Parallel(65):
                if b * 65 + i < 130 // block * block:
                    Y[b * 65 + i] = X[b * 65 + i] * 2

    x = np.ones(130, np.float32)
    assert verdicts(twice, x, x * 2) == [True, True, False, False]


@pytest.mark.parametrize(
    ("dtype", "size", "right", "wrong"),
    [
        ("float32", 1e-6, {"factor": 2.000001}, {"factor": 3}),
        ("float32", 1, {"factor": 2.000001}, {"factor": 2.01}),
        ("float32", 1, {"spike": 1e-3}, {"spike": 0.5}),
        ("float32", 1e6, {"shift": 1}, {"shift": 1e5}),
        ("float64", 1, {"shift": 1e-12}, {"shift": 1e-5}),
        ("float16", 1, {"factor": 2.004}, {"factor": 2.1}),
        ("int32", 1e6, {}, {"spike": 1}),
        ("int64", 2.0**59, {}, {"shift": 1}),
    ],
)
def test_tolerances_follow_the_dtype_and_the_data(dtype, size, right, wrong):
    x = (np.linspace(-1, 1, 1001) * size).astype(dtype)
    assert verdicts(scaling([right, wrong], dtype, ref_prog=double), x) == [True, False]


def test_a_mask_does_not_widen_the_tolerance():
    x = np.linspace(1, 2, 1000, dtype=np.float32)
    x[100:] = -1e30
    assert verdicts(scaling([{}, {"shift": 1}], ref_prog=double), x) == [True, False]


def test_tolerances_that_are_given_hold():
    x, configs = np.ones(1000, np.float32), [{"factor": 2.1}, {"spike": 9}]
    assert verdicts(scaling(configs, ref_prog=double, rtol=0.1), x) == [True, False]
    assert verdicts(scaling(configs, ref_prog=double, max_mismatched_ratio=0.01), x) == [
        False,
        True,
    ]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_rounding_rejects_no_product(dtype):
    """Each split rounds its partial sums, in a workspace of its own size."""

    def product(splits, fault=0):
        @T.prim_func
        def main(
            A: T.Tensor((64, 256), dtype),
            B: T.Tensor((256, 64), dtype),
            C: T.Tensor((64, 64), dtype),
        ):
            parts = T.alloc_global((splits, 64, 64), dtype)
            with T.Kernel(splits) as s:
                total = T.alloc_fragment((64, 64), "float32")
                T.fill(total, fault)
                for k in range(256 // splits):
                    for i, j in T.Parallel(64, 64):
                        at = s * (256 // splits) + k
                        total[i, j] += T.float32(A[i, at]) * T.float32(B[at, j])
                T.copy(total, parts[s, :, :])
            with T.Kernel(64) as i:
                for j in T.Parallel(64):
                    C[i, j] = sum(T.float32(parts[s, i, j]) for s in list(range(splits)))

        return main

    configs = [{"splits": 1}, {"splits": 2}, {"splits": 4}, {"splits": 8, "fault": 1}]
    for reference in (None, lambda a, b: np.matmul(a.astype("f8"), b.astype("f8"))):
        tuner = tile.autotune(configs=configs, ref_prog=reference, timeout=10, **QUICK)
        *right, wrong = reasons(tuner(tile.jit(out_idx=-1)(product))())
        assert right == [None] * 3
        assert "differ" in wrong


def test_without_a_reference_or_a_majority_the_search_fails():
    with pytest.raises(TileError, match="no result has a majority; give a ref_prog"):
        tuned({"fault": ["", "wrong"]})()
    assert not stored_records()


def test_the_simulators_time_decides_nothing(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "nvvm")
    times = iter([3.0, 2.0, 1.0])
    monkeypatch.setattr("tile.profiler.profiler.do_bench", lambda *_, **__: next(times, 9.0))
    assert tuned([{"fault": "wrong"}, *BLOCKS], ref_prog=double)().config == BLOCKS[0]


def test_hoppers_features_are_searched_and_recorded(monkeypatch):
    monkeypatch.setenv("TILE_SIMULATE", "1")
    monkeypatch.setenv("TILE_DEFAULT_TARGET", "nvvm -arch=sm_90a")
    monkeypatch.setattr("tile.autotuner.search.is_simulated", lambda _: False)
    times = iter([3.0, 2.0, 1.0])
    monkeypatch.setattr("tile.profiler.profiler.do_bench", lambda *_, **__: next(times, 9.0))
    configs = {"pass_configs": feature_choices("tma", "persistent")}
    searched, stored = (tuned(configs, ref_prog=double)() for _ in range(2))

    (record,) = stored_records()
    tried = [trial["config"]["pass_configs"]["tile.disable"] for trial in record.trials]
    assert tried == ["", "tma", "persistent", "tma,persistent"]
    assert record.config == {"pass_configs": {"tile.disable": "persistent"}}
    for kernel in searched, stored:
        assert {"tma", "persistent"} & set(kernel.artifact.generate().features) == {"tma"}


def accumulating(**options):
    @tile.autotune(configs={"block": [8, 16], "step": [1, 2]}, **QUICK, **options)
    @tile.jit
    def accumulate(Total, X, block, step):
        n = T.const("n")
        Total: T.Tensor((n,), "float32")
        X: T.Tensor((n,), "float32")
        with T.Kernel(T.ceildiv(n, block)) as bx:
            for i in T.Parallel(block):
                Total[bx * block + i] += X[bx * block + i] * step

    return accumulate


@pytest.mark.parametrize("reference", [lambda t, x: t + x, lambda t, x: t.__iadd__(x)[:0].tolist()])
def test_arguments_in_place_are_updated_once_and_checked(reference):
    total, x = np.ones(40, np.float32), np.arange(40, dtype=np.float32)
    accumulate = accumulating(ref_prog=reference)
    accumulate(total, x)
    np.testing.assert_array_equal(total, 1 + x)
    rejected = [reason is not None for reason in reasons(accumulate.compile(total, x))]
    assert rejected == [False, True, False, True]


def test_a_choice_is_stored_until_something_that_it_rests_on_changes():
    def jobs(*arguments, **options):
        with CountingExecutor() as executor:
            kernel = tuned(executor=executor, **options)(*arguments)
        return executor.jobs, kernel.config, kernel.latency

    count, *first = jobs()
    assert count == 3
    assert jobs() == (0, *first)
    assert jobs(64)[0] == jobs(ref_prog=double)[0] == 3
    assert jobs(configs=BLOCKS[:2])[0] == 2
    assert [record.arguments["n"] for record in stored_records("doubling")].count(64) == 1


def test_a_damaged_choice_is_searched_for_again(cold_cache):
    tuned()()
    (entry,) = cold_cache.glob("*.tuning")
    entry.write_bytes(entry.read_bytes().replace(b'"index": ', b'"index":1'))
    with CountingExecutor() as executor:
        assert tuned(executor=executor)().config in BLOCKS
    assert executor.jobs == 3


def test_a_function_that_is_traced_at_each_call_is_tuned_once(tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_CACHE_MB", "0")
    size = tmp_path / "size"

    @tile.jit(out_idx=-1)
    def from_file(block=32):
        return doubling(int(size.read_text()), block)

    with CountingExecutor() as executor:
        kernel = tile.autotune(configs=BLOCKS, executor=executor, **QUICK)(from_file)
        for n in (64, 64, 100, 64, 100):
            size.write_text(str(n))
            assert kernel()(np.ones(n, np.float32)).tolist() == [2] * n
    assert executor.jobs == 2 * len(BLOCKS)


def test_what_a_chosen_configuration_reads_is_seen():
    sizes = [64]

    @tile.autotune(configs=[{"size": lambda: sizes[0]}], ref_prog=double, **QUICK)
    @tile.jit(out_idx=-1)
    def kernel(size=None):
        return doubling(size())

    for sizes[0] in (64, 64, 64, 100):
        assert kernel()(np.ones(sizes[0], np.float32)).tolist() == [2] * sizes[0]


def test_setting_a_tuned_parameter_skips_the_search():
    function = tuned()
    assert function(block=32).config is None
    assert function(128, 32).config is None
    assert function().config in BLOCKS
    assert function() is function()


def test_a_parameter_of_do_not_specialize_is_tuned_even_if_it_is_set():
    function = tuned(do_not_specialize=["block"])
    assert function(block=8).config in BLOCKS
    assert function(128, 4).config == function(block=8).config


def test_configs_from_a_function_and_do_not_specialize():
    with CountingExecutor() as executor:
        function = tuned(
            lambda n: [{"block": n // 2}, {"block": n // 4}],
            do_not_specialize=["n"],
            executor=executor,
        )
        assert function(64).config == function(256).config
    assert executor.jobs == 2
    assert function(256)(np.ones(256, np.float32)).sum() == 512


def test_inputs_can_be_chosen_and_must_be_for_dynamic_shapes():
    n = T.dynamic("n")
    with pytest.raises(TileError, match="cannot make up A, because the size n has no value"):
        tuned()(n)
    with set_autotune_inputs(np.ones(50, np.float32)):
        assert tuned()(n).tuning.inputs == [{"name": "A", "dtype": "float32", "shape": [50]}]
    supplied = tuned(supply_prog=lambda params: [np.ones(7, params[0].dtype)])(n)
    assert supplied.tuning.inputs[0]["shape"] == [7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"configs": []}, "no configurations"),
        ({"configs": [{"blok": 1}]}, "sets 'blok', which doubling does not take"),
        ({"configs": 3}, "must be a list of dicts"),
        ({"warm": 3}, "no option 'warm'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(TileError, match=message):
        tuned(**options)()


def test_the_autotuner_class():
    configs = [{"block": 16, "pass_configs": {"tl.enable_fast_math": True}}]
    tuner = AutoTuner.from_kernel(doubling, configs).set_compile_args(out_idx=[-1], target="c")
    result = tuner.set_profile_args(ref_prog=double, cache_input_tensors=True).run(0, rep=1)
    assert result.config == configs[0]
    assert min(result.latency, result.ref_latency) > 0
    assert "tile.fast_math" in result.kernel.artifact.request.ir
    assert "int32_t" in result.libcode
    assert pickle.loads(pickle.dumps(result.kernel)).config == configs[0]


def check_search_on(executor, monkeypatch):
    """Nothing is compiled in this process, and a refusal comes back from the workers."""
    monkeypatch.setattr(tile._core, "Compilation", None)
    kernel = tuned([{"fault": "race"}, *BLOCKS], ref_prog=double, executor=executor)()
    assert kernel(np.ones(128, np.float32)).sum() == 256
    assert [reason and reason[:20] for reason in reasons(kernel)] == [
        "it failed to compile",
        *[None] * 3,
    ]


def test_a_search_on_a_process_pool(monkeypatch):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        check_search_on(executor, monkeypatch)


def test_a_search_on_a_dask_cluster(monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    # The workers share no cache with us, as on other machines.
    monkeypatch.setenv("TILE_CACHE_MB", "0")
    with (
        distributed.LocalCluster(**options, dashboard_address=None, local_directory=tmp_path) as c,
        distributed.Client(c) as client,
    ):
        check_search_on(client.get_executor(), monkeypatch)


def test_records_of_version_1_still_open(tmp_path):
    record = TuningRecord.load(Path(__file__).with_name("tuning_record_v1.json"))
    assert (record.kernel, record.config, record.latency_ms) == ("matmul", {"block": 64}, 0.25)
    record.save(tmp_path / "again.json")
    assert TuningRecord.load(tmp_path / "again.json") == record

    fields = json.loads(record.encode())
    assert TuningRecord.decode(json.dumps({**fields, "added_later": 1}).encode()) == record
    for change, message in [
        ({"version": 2}, "version 2.*upgrade"),
        ({"format": "other"}, "not a tuning record"),
        ({"config": None}, 'see its "config"'),
    ]:
        with pytest.raises(TileError, match=message):
            TuningRecord.decode(json.dumps({**fields, **change}).encode())


def test_a_bfloat16_sum_that_drops_its_last_terms_is_rejected():
    def reference(x):
        return x.astype(np.float32).sum(1).astype(x.dtype)

    @tile.autotune(configs={"chunk": [128, 32]}, ref_prog=reference, **QUICK)
    @tile.jit
    def row_sums(X: T.Tensor((16, 1056), "bfloat16"), chunk):
        Y = T.empty((16,), "bfloat16")
        with T.Kernel(1):
            total = T.alloc_fragment((16,), "float32")
            T.clear(total)
            for k in range(1056 // chunk * chunk):
                for i in T.Parallel(16):
                    total[i] += X[i, k]
            T.copy(total, Y)
        return Y

    x = np.random.default_rng(0).random((16, 1056)).astype(ml_dtypes.bfloat16)
    assert ["rejected" in trial for trial in row_sums.compile(x).tuning.trials] == [True, False]


def test_configurations_may_skip_different_zeros_of_a_mask():
    configs = [{"rows": 32, "columns": 48}, {"rows": 48, "columns": 32}]

    @tile.autotune(configs=configs, ref_prog=lambda a, _: np.tril(a), **QUICK)
    @tile.jit
    def lower(A: T.Tensor((96, 96), "float32"), C: T.Tensor((96, 96), "float32"), rows, columns):
        with T.Kernel(96 // rows, 96 // columns) as (y, x):
            if x * columns < (y + 1) * rows:
                for i, j in T.Parallel(rows, columns):
                    row, column = y * rows + i, x * columns + j
                    C[row, column] = T.if_then_else(column <= row, A[row, column], 0)

    kernel = lower.compile(np.ones((96, 96), np.float32), np.zeros((96, 96), np.float32))
    assert not any("rejected" in trial for trial in kernel.tuning.trials)


@tile.jit
def column_sums(A: T.Tensor((4, 1000), "float32"), block):
    Sums = T.empty((1000,), "float32")
    with T.Kernel(1):
        T.clear(Sums)
    with T.Kernel(1000 // block, 4, threads=32) as (part, row):
        for i in T.Parallel(block):
            T.atomic_add(Sums[part * block + i], A[row, part * block + i])
    return Sums


def test_a_majority_that_leaves_the_zeros_of_a_sum_does_not_win():
    tune = tile.autotune(configs={"block": [256, 384, 8]}, **QUICK)
    with pytest.raises(TileError, match="most leave zeros where another writes numbers"):
        tune(column_sums)(np.ones((4, 1000), np.float32))


@pytest.mark.parametrize("scale", [0, np.where(np.arange(1000) < 768, 1, 1e-4)])
def test_zero_or_small_inputs_hide_no_tail(scale):
    a = (np.random.default_rng(0).normal(size=(4, 1000)) * scale).astype(np.float32)
    tune = tile.autotune(configs={"block": [256, 8]}, ref_prog=lambda a: a.sum(0), **QUICK)
    assert [bool(reason) for reason in reasons(tune(column_sums).compile(a))] == [True, False]


def test_an_integer_argument_that_was_right_beforehand_hides_nothing():
    @tile.autotune(configs={"block": [256, 8]}, ref_prog=lambda out: out.fill(0), **QUICK)
    @tile.jit
    def clear(Out: T.Tensor((1000,), "int32"), block):
        with T.Kernel(1000 // block) as bx:
            T.clear(Out[bx * block : (bx + 1) * block])

    rejected = reasons(clear.compile(np.zeros(1000, np.int32)))
    assert [bool(reason) for reason in rejected] == [True, False]
