"""CUDA's intrinsics by name, on every target."""

import math

import numpy as np
import pytest

import tile
import tile.language as T

FULL = 0xFFFFFFFF
rng = np.random.default_rng(0)


def signed(x, bits=32):
    return (x + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def fields(x, count, is_signed):
    bits = 32 // count
    parts = [x >> at & (1 << bits) - 1 for at in range(0, 32, bits)]
    return [signed(part, bits) for part in parts] if is_signed else parts


def on_fields(count, is_signed, compute):
    def reference(x, y):
        bits = 32 // count
        results = map(compute, fields(x, count, is_signed), fields(y, count, is_signed))
        return sum(result % (1 << bits) << bits * at for at, result in enumerate(results))

    return reference


def nth_set(mask, base, offset):
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [at for at in places if mask >> at & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else FULL


def permute(x, y, selector):
    pool = (y << 32 | x).to_bytes(8, "little")
    return int.from_bytes(bytes(pool[selector >> at & 7] for at in (0, 4, 8, 12)), "little")


def dot(count, first, is_signed):
    def reference(x, y, total):
        factors = fields(x, count, is_signed), fields(y, 4, is_signed)[first : first + count]
        return total + int(np.dot(*factors))

    return reference


# Each argument is a word (u, i), a long word (U, I), a small number (s), or one of either sign (d).
INTEGERS = [
    ("__popc", "i", lambda x: (x & FULL).bit_count()),
    ("__popcll", "U", int.bit_count),
    ("__clz", "u", lambda x: 32 - x.bit_length()),
    ("__clzll", "U", lambda x: 64 - x.bit_length()),
    ("__ffs", "u", lambda x: (x & -x).bit_length()),
    ("__ffsll", "U", lambda x: (x & -x).bit_length()),
    ("__brev", "u", lambda x: int(f"{x:032b}"[::-1], 2)),
    ("__brevll", "U", lambda x: int(f"{x:064b}"[::-1], 2)),
    ("__fns", "usd", nth_set),
    ("__byte_perm", "uuu", permute),
    ("__funnelshift_l", "uuu", lambda x, y, n: (y << 32 | x) << n % 32 >> 32),
    ("__funnelshift_r", "uuu", lambda x, y, n: (y << 32 | x) >> n % 32),
    ("__funnelshift_lc", "uus", lambda x, y, n: (y << 32 | x) << n >> 32),
    ("__funnelshift_rc", "uuu", lambda x, y, n: (y << 32 | x) >> min(n, 32)),
    ("__mulhi", "ii", lambda x, y: x * y >> 32),
    ("__umulhi", "uu", lambda x, y: x * y >> 32),
    ("__mul64hi", "II", lambda x, y: x * y >> 64),
    ("__umul64hi", "UU", lambda x, y: x * y >> 64),
    ("__mul24", "ii", lambda x, y: signed(x, 24) * signed(y, 24)),
    ("__umul24", "uu", lambda x, y: (x & 0xFFFFFF) * (y & 0xFFFFFF)),
    ("__hadd", "ii", lambda x, y: x + y >> 1),
    ("__urhadd", "uu", lambda x, y: x + y + 1 >> 1),
    ("__sad", "iiu", lambda x, y, z: abs(x - y) + z),
    ("__usad", "uuu", lambda x, y, z: abs(x - y) + z),
    ("__dp4a", "iii", dot(4, 0, True)),
    ("__dp4a", "uuu", dot(4, 0, False)),
    ("__dp2a_hi", "iii", dot(2, 2, True)),
    ("__vsub4", "uu", on_fields(4, False, lambda x, y: x - y)),
    ("__vaddss4", "uu", on_fields(4, True, lambda x, y: min(max(x + y, -128), 127))),
    ("__vsubus2", "uu", on_fields(2, False, lambda x, y: max(x - y, 0))),
    ("__vmaxs2", "uu", on_fields(2, True, max)),
    ("__vcmpltu4", "uu", on_fields(4, False, lambda x, y: -(x < y))),
    ("__vabsdiffs4", "uu", on_fields(4, True, lambda x, y: abs(x - y))),
]
KINDS = {
    "u": (T.uint32, lambda x: x & FULL),
    "i": (T.int32, signed),
    "U": (T.uint64, lambda x: x),
    "I": (T.int64, lambda x: signed(x, 64)),
    "s": (lambda x: T.uint32(x & 31), lambda x: x & 31),
    "d": (lambda x: T.int32(x & 15) - 7, lambda x: (x & 15) - 7),
}


def test_integer_intrinsics(target):
    @tile.jit
    def kernel(X: T.Tensor((3, 128), T.uint64)):
        Y = T.empty((len(INTEGERS), 128), T.uint64)
        with T.Kernel(1):
            for i in T.Parallel(128):
                for row, (name, kinds, _) in enumerate(INTEGERS):
                    arguments = [KINDS[kind][0](X[at, i]) for at, kind in enumerate(kinds)]
                    dtype = T.uint64 if kinds.isupper() else T.uint32
                    Y[row, i] = T.call_extern(dtype, name, *arguments)
        return Y

    x = rng.integers(0, 2**64, (3, 128), np.uint64)
    x[:, :48] = rng.choice(np.array([0, 1, 31, 32, 2**31, FULL, 2**63, 2**64 - 1], "u8"), (3, 48))
    for got, (name, kinds, reference) in zip(kernel(x), INTEGERS, strict=True):
        columns = [map(KINDS[kind][1], x[at].tolist()) for at, kind in enumerate(kinds)]
        size = 2**64 if kinds.isupper() else 2**32
        assert got.tolist() == [result % size for result in map(reference, *columns)], name


FLOATS = [
    ("__expf", math.exp),
    ("std::log1p", math.log1p),
    ("exp10f", lambda x: 10**x),
    ("erfcf", math.erfc),
    ("cbrtf", lambda x: x ** (1 / 3)),
    ("roundf", lambda x: math.floor(x + 0.5)),
    ("rintf", round),
    ("__saturatef", lambda x: min(x, 1)),
    ("__frcp_rn", lambda x: 1 / x),
]


def test_float_functions(target):
    @tile.jit
    def kernel(X: T.Tensor((32,), T.float32)):
        Y = T.empty((len(FLOATS) + 4, 32), T.float32)
        with T.Kernel(1, threads=32):
            i = T.get_thread_binding()
            x = T.call_extern(T.float32, "__ldg", X.access_ptr("r", offset=i))
            for row, (name, _) in enumerate(FLOATS):
                Y[row, i] = T.call_pure_extern("float32", name, x)
            Y[-4, i] = T.call_extern("ldexpf", x, i * 4 - 60, dtype="float32")
            Y[-3, i] = T.call_intrin("float32", "tirx.pow", T.__ldg(X[i]), 1.5)
            word = T.call_extern("uint32", "__float_as_uint", x)
            Y[-2, i] = T.call_extern("float32", "__uint_as_float", word + (1 << 23))
            pair = T.call_extern("float16x2", "__floats2half2_rn", 1, x)
            twice = T.call_extern("float16x2", "__hadd2", pair, pair)
            Y[-1, i] = T.call_extern("float32", "__high2float", twice)
        return Y

    x = np.arange(1, 33, dtype=np.float32) / 8
    expected = [[*map(reference, x.tolist())] for _, reference in FLOATS]
    expected += [np.ldexp(x, np.arange(32) * 4 - 60), x**1.5, 2 * x, 2 * x]
    np.testing.assert_allclose(kernel(x), expected, rtol=1e-6)


@pytest.mark.parametrize("threads", [64, 50])
def test_warp_intrinsics_among_the_lanes_that_get_there(target, threads):
    @tile.jit
    def kernel(X: T.Tensor((threads,), T.int32), Y: T.Tensor((threads, 9), T.int64)):
        with T.Kernel(1, threads=threads):
            t = T.get_thread_binding()
            x = X[t]
            if t % 5 != 0:
                active = T.call_extern("uint32", "__activemask")
                group = active & T.uint32(0xFF) << t % 32 // 8 * 8
                Y[t, 0] = active
                Y[t, 1] = T.call_extern("uint32", "__match_any_sync", active, x)
                Y[t, 2] = T.match_any_sync(T.int64(x) << 32, group)
                Y[t, 3] = T.match_all_sync(T.float32(x), group)
                Y[t, 4] = T.call_extern("uint32", "__ballot_sync", group, x)
                Y[t, 5] = T.call_extern("int32", "__all_sync", group, x < 2)
                Y[t, 6] = T.call_extern("int32", "__any_sync", group, x == 2)
                Y[t, 7] = T.call_extern("int32", "__reduce_add_sync", group, x)
                Y[t, 8] = T.call_extern("int32", "__shfl_sync", active, x, T.__ffs(group) - 1)

    x, y = rng.integers(0, 3, threads, np.int32), np.full((threads, 9), -1, np.int64)
    x[8:16] = 1
    expected = y.copy()
    for t in (t for t in range(threads) if t % 5):
        warp = np.array([n for n in range(threads) if n % 5 and n // 32 == t // 32])
        group = warp[warp // 8 == t // 8]
        own, is_same = x[group], x[group] == x[t]
        sets = (
            warp,
            warp[x[warp] == x[t]],
            group[is_same],
            group[: 8 * is_same.all()],
            group[own > 0],
        )
        masks = [(1 << lanes % 32).sum() for lanes in sets]
        expected[t] = *masks, (own < 2).all(), (own == 2).any(), own.sum(), own[0]
    kernel(x, y)
    np.testing.assert_array_equal(y, expected)


def test_fences_let_a_relaxed_counter_hand_results_to_the_last_block(target):
    @tile.jit
    def kernel(
        X: T.Tensor((8,), T.int32), Parts: T.Tensor((8,), T.int32), Out: T.Tensor((2,), T.int32)
    ):
        with T.Kernel(8, threads=32) as block:
            if T.get_thread_binding() == 0:
                Parts[block] = X[block] * 2
                T.call_extern("void", "__threadfence")
                T.call_extern("void", "__nanosleep", 20)
                if T.call_extern("int32", "atomicAdd", Out.access_ptr("rw"), 1) == 7:
                    T.call_extern("void", "__threadfence_system")
                    Out[1] = sum(Parts[part] for part in list(range(8)))
            T.call_extern("handle", "__threadfence_block")

    out = np.zeros(2, np.int32)
    kernel(np.arange(8, dtype=np.int32), np.zeros(8, np.int32), out)
    assert out.tolist() == [8, 56]


def test_a_wrong_number_of_arguments_is_refused(refused):
    with refused("__byte_perm takes 3 arguments, but got 2"):

        @T.prim_func
        def main(X: T.Tensor((1,), T.int32)):
            with T.Kernel(1):
                X[0] = T.call_extern("int32", "__byte_perm", X[0], 1)  # here


def test_short_and_unsigned_arguments_are_converted_first(cpu):
    @T.prim_func
    def main(S: T.Tensor((1,), T.int8), U: T.Tensor((1,), T.uint8), Y: T.Tensor((3,), T.int32)):
        with T.Kernel(1, threads=1):
            Y[0] = T.call_extern("int32", "abs", S[0])
            Y[1] = T.call_extern("int32", "min", S[0], U[0])
            T.call_extern("handle", "atomicSub", T.address_of(Y[2]), U[0])

    y = np.zeros(3, np.int32)
    tile.compile(main)(np.int8([-128]), np.uint8([3]), y)
    assert y.tolist() == [128, -128, -3]
