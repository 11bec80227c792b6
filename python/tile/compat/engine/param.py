"""What describes a compiled kernel, under the names that TileLang gives it."""

from tile.artifact import CompiledArtifact, KernelParam

__all__ = ["CompiledArtifact", "KernelParam"]
