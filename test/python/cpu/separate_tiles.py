"""Runs a C compiler's command line, with each tile of the source in storage of its own.

Tiles share one block of scratch, where AddressSanitizer could not tell an overflow from one into
the next.
"""

import os
import re
import sys
from pathlib import Path

SPARE_LINE = 64
BLOCKS = re.compile(r"^static void (\w+)\([^{;]*restrict scratch\) \{.*?^\}", re.M | re.S)
TILE = re.compile(r"^(.* = (?:\(\w+\*\))?)(?:scratch|&scratch\[(\d+)\]);", re.M)


def separate_tiles(source):
    def rewrite(function):
        # Blocks that wait for each other have their tiles at run-time offsets.
        if re.search(r"&scratch\[\D", function[0]):
            return function[0]
        launch = re.search(rf"tile_launch\({function[1]}_task,[^;]*\s(\d+),\s+-?\d+\);", source)
        starts = [int(offset or 0) for _, offset in TILE.findall(function[0])]

        def own_storage(found):
            start = int(found[2] or 0)
            end = min(later for later in [*starts, int(launch[1])] if later > start)
            size = end - start - SPARE_LINE
            return f"_Alignas(64) int8_t tile_{start}[{size}]; {found[1]}tile_{start};"

        text = TILE.sub(own_storage, function[0])
        assert len(re.findall(r"\bscratch\b", text)) == 1, "a use of scratch was missed"
        return text.replace("restrict scratch", "unused")

    source = BLOCKS.sub(rewrite, source)
    assert not TILE.search(source), "a function with scratch was missed"
    return source


if __name__ == "__main__":
    source = Path(next(word for word in sys.argv if word.endswith(".c")))
    source.write_text(separate_tiles(source.read_text()))
    # An optimiser would remove some of the faults, and take far longer.
    os.execvp(sys.argv[1], [*sys.argv[1:], "-O0"])
