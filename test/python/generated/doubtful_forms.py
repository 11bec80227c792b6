"""Python that authors write, and that tracing may be unable to express: it is right or refused.

Each is a template, as in `python_expressions`, that binds `{x}` to an integer. `{y}` is a new
name too, `{n}` a small run-time count, `{loop}` a run-time loop over `{k}`, and `{place}` an
element that may be written.
"""

#: The functions that some of them call.
DEFINITIONS = {
    "larger": ["def larger(a, b):", "    if a > b:", "        return a", "    return b"],
    "positive": ["def positive(a):", "    return a if a > 0 else 0"],
    "both": ["def both(a, b):", "    return a > 0 and b > 0"],
    "triangle": [
        "def triangle(total, count):",
        "    for step in T.serial(count):",
        "        total = total + step",
        "    return total",
    ],
    "counted": [
        "def counted(first, count):",
        "    v0 = T.alloc_var('int32', first)",
        "    for step in T.serial(count):",
        "        v0 += step",
        "    return v0",
    ],
    "push": ["def push(values, value):", "    values.append(value)"],
    "Total": [
        "class Total:",
        "    sum = 0",
        "    def add(self, value):",
        "        self.sum += value",
    ],
    "early": [
        "@T.macro\ndef early(a, b):",
        "    if a > b:",
        "        return a",
        "    return b",
    ],
    "halved": [
        "@T.macro\ndef halved(a, count):",
        "    for _ in range(count):",
        "        a = a // 2",
        "    return a",
    ],
}
STATEMENTS = [
    "{x} = 0\n{loop}:\n    {x} += $int",
    "{x} = 0\nif $test:\n    {x} = 1",
    "if $test:\n    {x} = $int\nelse:\n    {x} = $int",
    "{y} = $int\n{loop}:\n    {place} += {y}\n    {y} = $int\n{x} = 1",
    "{x}, {y} = $int, $int\n{loop}:\n    {x}, {y} = {y}, {x} + {y}",
    "{x} = {k} = -1\n{loop}:\n    if $test:\n        break\n{x} += {k}",
    "{y} = []\n{loop}:\n    {y}.append($int)\n{x} = sum({y})",
    "{y} = [1]\nif $test:\n    {y}.append($int)\n{x} = len({y})",
    "{y} = {{'sum': 0}}\n{loop}:\n    {y}['sum'] += $int\n{x} = {y}['sum']",
    "{y} = Total()\n{loop}:\n    {y}.sum += $int\n{x} = {y}.sum",
    "{y} = Total()\n{loop}:\n    {y}.add($int)\n{x} = {y}.sum",
    "{y} = [1, 2, 3]\n{loop}:\n    {place} += {y}.pop()\n{x} = len({y})",
    "{y} = [$int, $int]\n{loop}:\n    {place} -= {y}[0]\n    {y}.reverse()\n{x} = 1",
    "{y} = iter((1, 2, 3))\n{loop}:\n    {place} += next({y})\n{x} = 1",
    "{y} = [$int]\n{loop}:\n    push({y}, $int)\n{x} = {y}[-1]",
    "{x} = 0\ndef {y}():\n    nonlocal {x}\n    {x} += 1\n{loop}:\n    {y}()",
    "{y} = 0\n{loop}:\n    {place} += {y}\n    {y} ^= 1\n{x} = 1",
    "{x} = ({y} := $int) + $int - {y} * 2",
    "{x} = [$int, $int][$int % 2]",
    "{x} = 1 if $int % 4 in {{0, 3}} else 0",
    "{x} = {{0: 5, 1: 7}}.get($int % 3, 0)",
    "{x} = max($int, $int)",
    "{x} = sorted([$int, $int])[0]",
    "{x} = sum([e for e in ($int, $int) if e > 0])",
    "{x} = 1 if any(e > 0 for e in ($int, $int)) else 0",
    "{x} = $int or $int",
    "{x} = larger($int, $int)",
    "{x} = positive($int)",
    "{x} = T.int32(both($int, $int))",
    "{x} = triangle($int, {n})",
    "{x} = counted($int, {n})",
    "{x} = early($int, $int)",
    "{x} = halved($int, {n})",
    "{x} = $int\nfor {y}, {k} in enumerate(T.serial(1, 4)):\n    {place} += {y} * {k}",
    "{x} = $int\nfor {y}, {k} in zip((5, 7), T.serial({n})):\n    {place} += {y} + {k}",
    "{x} = $int\nfor {y} in ($int, $int):\n    if {y} > 0:\n        break\n    {place} += {y}",
]
