"""`tile doctor`, the reproducer of a bug, and the language server."""

import json
import os
import re
import subprocess
import sys

from tile import _core

BIN = _core.runtime_library().parents[1] / "bin"


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_doctor_says_what_works_and_what_to_install():
    script = "from tile.tools.cli import main; raise SystemExit(main(['doctor']))"
    done = run(sys.executable, "-c", script, env={**os.environ, "CC": "absent-compiler"})
    assert done.returncode == 0, done.stderr
    assert re.search(r"^yes llvm runs", done.stdout, re.MULTILINE)
    assert re.search(r"^no  c compiles .*fix CC", done.stdout, re.MULTILINE)
    assert re.search(r"^(yes cuda simulates|no  cuda compiles .*pip install)", done.stdout, re.M)


# No valid program is known to fail, so a refusal stands in for a bug.
UNLOWERABLE = """
func.func @scale(%X: memref<64xi32>, %Unused: memref<64xf32>) {
  tile.kernel (%bx) in (1) threads(64) {
    tile.parallel (%i) in (64) {
      %x = tile.load %X[%i] : memref<64xi32>
      %odd = arith.xori %x, %i : i32
      %low, %high = arith.mului_extended %odd, %x : i32
      tile.store %high, %X[%i] : memref<64xi32>
    }
  }
  return
}
{-# external_resources: { mlir_reproducer: { pipeline: "PIPELINE" } } #-}
"""


def test_a_reproducer_is_replayed_and_reduced(tmp_path):
    saved, symptom = tmp_path / "bug.mlir", "'arith.mului_extended' op cannot appear"
    passes = "tile-simplify-indices,tile-check-ops"
    saved.write_text(UNLOWERABLE.replace("PIPELINE", f"builtin.module({passes})"))
    small = tmp_path / "small.mlir"
    run(BIN / "tile-reduce", saved, "-o", small, check=True)
    assert not re.search("parallel|xf32", small.read_text())
    for file in (saved, small):
        replayed = run(BIN / "tile-opt", "--run-reproducer", file)
        assert replayed.returncode == 1 and symptom in replayed.stderr


def test_the_language_server_knows_the_dialect():
    text = "func.func @f() {\n  tile.barrier\n  return\n}\n"
    document = {"uri": "file:///f.mlir", "languageId": "mlir", "version": 1, "text": text}
    messages = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    done = run(BIN / "tile-lsp-server", input=stream, check=True)
    replies = map(json.loads, re.split(r"Content-Length: \d+\s+", done.stdout)[1:])
    [[error]] = [reply["params"]["diagnostics"] for reply in replies if "params" in reply]
    assert error["range"]["start"]["line"] == 1 and "tile.kernel" in error["message"]
