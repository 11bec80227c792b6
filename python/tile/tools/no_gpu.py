"""Another name for `tile.no_gpu`."""

import sys

from tile import no_gpu

sys.modules[__name__] = no_gpu
