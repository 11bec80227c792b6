"""The `tile` command."""

import argparse
import importlib
import sys

# Each command's module, which is imported only to run it, and what it does.
_COMMANDS = {
    "compile": ("compile_only", "write a kernel's source, with no GPU"),
    "run": ("run", "run a TileLang script"),
    "explain": ("explain", "show what the compiler did, and what is slow"),
    "inspect": ("inspect", "show a kernel's IR, source and cache key"),
    "export": ("export", "write a C project"),
    "conform": ("conform", "see how far a folder of TileLang scripts gets"),
    "cache": ("cache", "list or clear the disk cache"),
    "doctor": ("doctor", "check this machine"),
}


class _Version(argparse.Action):
    """Reading the package's metadata would slow every other command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from tile.tools.doctor import describe_version

        print(describe_version())
        parser.exit()


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="tile",
        description="Tile, a compiler for tile kernels.",
        epilog="\n".join(f"  {name:9}{purpose}" for name, (_, purpose) in _COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=_COMMANDS, help="one of these; each has a --help")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    if not argv:
        parser.print_help(sys.stderr)
        return 2
    module, _ = _COMMANDS[parser.parse_args(argv[:1]).command]
    # Each command parses the rest itself, and reports errors in its own way.
    status: int = importlib.import_module(f"tile.tools.{module}").cli_main(argv[1:])
    return status
