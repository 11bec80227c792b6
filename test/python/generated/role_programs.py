"""Kernels whose ranges of warps take turns, so that NumPy can follow their steps in order."""

import itertools
import random

import numpy as np

SIZE = 128
BUFFERS = ["shared0", "shared1", "fragment0", "fragment1", "G", "shared2"]
MOST_HANDOFFS = 6


def indent(lines):
    return ["    " + line for line in lines]


class RoleProgram:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.sizes = [32 * rng.choice([1, 2, 4]) for _ in range(rng.choice([2, 2, 3]))]
        self.starts = [0, *itertools.accumulate(self.sizes)]
        self.dtype, self.trips = rng.choice(["int32", "float32"]), rng.choice([1, 3])
        self.has_flags = rng.random() < 0.35
        self.roles = [[] for _ in self.sizes]
        self.model, self.handoffs, self.active = [], 0, 0
        for _ in range(rng.randint(4, 10)):
            if rng.random() < 0.45 and self.handoffs < MOST_HANDOFFS:
                self.hand_to(rng.choice([r for r in range(len(self.roles)) if r != self.active]))
            lines, model = rng.choice(self.list_steps(*rng.sample(BUFFERS, 2)))
            self.roles[self.active] += lines
            self.model.append(model)
        if self.active != 0:
            self.hand_to(0)
        self.kept = [row for row in range(len(BUFFERS)) if rng.random() < 0.6]

    def pick_thread(self):
        return self.starts[self.active] + self.rng.randrange(self.sizes[self.active])

    def hand_to(self, role):
        self.handoffs += 1
        if self.has_flags:
            flag = f"flags[{self.handoffs}]"
            signal = f"if t == {self.pick_thread()}: T.atomic_store({flag}, j + 1)"
            self.roles[self.active].append(signal)
            wait = [f"while T.atomic_load({flag}) <= j: pass"]
            alone = [f"if t == {self.starts[role]}:", *indent(wait)]
            self.roles[role] += self.rng.choice([wait, alone])
        else:
            threads = self.sizes[self.active] + self.sizes[role]
            for each in (self.active, role):
                self.roles[each].append(f"T.sync_threads({self.handoffs}, {threads})")
        self.active = role

    def list_steps(self, a, b):
        """Each is the role's lines, and the same in NumPy."""
        loop, first = f"for i in T.Parallel({SIZE}):", self.starts[self.active]
        peak, at = f"peak{self.active}", self.rng.randrange(SIZE)
        return [
            ([f"T.copy({a}, {b})"], f"{b}[:] = {a}"),
            ([f"T.copy(X[j, :], {b})"], f"{b}[:] = X[j]"),
            ([f"{loop} {b}[i] += {a}[{SIZE - 1} - i]"], f"{b} += {a}[::-1]"),
            ([f"{loop} {b}[i] = {a}[i] + 1"], f"{b}[:] = {a} + 1"),
            ([f"if t == {self.pick_thread()}: {b}[{at}] = {a}[5] + 2"], f"{b}[{at}] = {a}[5] + 2"),
            (
                [f"if t < {first + 32}: {b}[t - {first}] = {a}[{SIZE - 1 + first} - t]"],
                f"{b}[:32] = {a}[::-1][:32]",
            ),
            (
                [f"T.reduce_max({a}, {peak}, dim=0)", f"{loop} {b}[i] -= {peak}[0]"],
                f"{b} -= {a}.max()",
            ),
            ([f"T.cummax({a}, {b})"], f"{b}[:] = np.maximum.accumulate({a})"),
            ([f"{loop} Y[-1, i] += {a}[i]"], f"Y[-1] += {a}"),
        ]

    def write_roles(self):
        """In any order, with the loop inside each role or around them all."""
        loop, is_outside = f"for j in T.serial({self.trips}):", self.rng.random() < 0.3
        keywords = itertools.chain(["if"], itertools.repeat(self.rng.choice(["if", "elif"])))
        lines = []
        for role in self.rng.sample(range(len(self.roles)), len(self.roles)):
            body = self.roles[role] or ["pass"]
            start, end = self.starts[role : role + 2]
            lines.append(f"{next(keywords)} t >= {start} and t < {end}:")
            lines += indent(body if is_outside else [loop, *indent(body)])
        return [loop, *indent(lines)] if is_outside else lines

    def write(self):
        dtype, rows = repr(self.dtype), len(BUFFERS)
        body = ["t = T.get_thread_binding()", "flags = T.alloc_shared((16,), 'int32')"]
        body.append("T.clear(flags)")
        body += [f"peak{r} = T.alloc_fragment((1,), {dtype})" for r in range(len(self.roles))]
        for row, name in enumerate(BUFFERS):
            if name != "G":
                body.append(f"{name} = T.alloc_{name[:-1]}(({SIZE},), {dtype})")
                body.append(f"T.copy(X[{row}, :], {name})")
        body += self.write_roles()
        body += [f"T.copy({BUFFERS[row]}, Y[{row}, :])" for row in self.kept]
        shapes = {"X": (rows, SIZE), "G": (SIZE,), "Y": (rows + 1, SIZE)}
        parameters = ", ".join(f"{n}: T.Tensor({shape}, {dtype})" for n, shape in shapes.items())
        launch = [f"with T.Kernel(1, threads={self.starts[-1]}):", *indent(body)]
        head = ["import tile.language as T", "@T.prim_func", f"def main({parameters}):"]
        return "\n".join([*head, *indent(launch), ""])

    def make_arguments(self):
        x = np.random.default_rng(0).integers(-9, 10, (len(BUFFERS), SIZE)).astype(self.dtype)
        return x, x[BUFFERS.index("G")].copy(), np.zeros((len(BUFFERS) + 1, SIZE), self.dtype)

    def expect(self):
        """G and Y, after the kernel."""
        x, _, y = self.make_arguments()
        names = dict(zip(BUFFERS, x.copy(), strict=True), np=np, X=x, Y=y)
        for trip in range(self.trips):
            names["j"] = trip
            exec("\n".join(self.model), names)
        for row in self.kept:
            y[row] = names[BUFFERS[row]]
        return names["G"], y
