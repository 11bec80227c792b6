import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tile.sim.library import library_path

ROOT = Path(__file__).parents[3]


class User:
    """Runs commands as someone outside the checkout would, on the GPU or else the simulator."""

    examples = ROOT / "examples"
    strict = "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"

    def __init__(self, home: Path, has_gpu: bool) -> None:
        self.home, self.variables = home, {}
        if not has_gpu:
            (home / "libcuda.so.1").symlink_to(library_path())
            self.variables["LD_LIBRARY_PATH"] = str(home)

    def run(self, *command, status=0, **variables):
        environment = {**os.environ, **self.variables, **variables}
        done = subprocess.run(
            list(map(str, command)), cwd=self.home, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def export(self, *arguments, status=0):
        return self.run(Path(sys.executable).with_name("tile"), "export", *arguments, status=status)

    def build(self, source: Path, *definitions) -> Path:
        self.run(
            "cmake", "-GNinja", "-S", source, "-B", source / "build", self.strict, *definitions
        )
        self.run("cmake", "--build", source / "build")
        return source / "build"


@pytest.fixture(scope="session")
def user(tmp_path_factory, pytestconfig):
    return User(tmp_path_factory.mktemp("home"), pytestconfig.getoption("--gpu"))


@pytest.fixture(scope="session", params=["c", "cuda"])
def target(request):
    if request.param == "cuda" and not shutil.which("nvcc"):
        pytest.skip("needs the CUDA toolkit")
    return request.param


@pytest.fixture(scope="session")
def release(user):
    """Builds the example package for a target, once, and gives its dist folder."""

    def make(target):
        folder = user.home / f"package for {target}"
        if not folder.exists():
            source = user.examples / "export/operators.py"
            user.export("--package", "demo_ops", "--target", target, "-o", folder, source)
            user.run(folder / "build.sh", "-GNinja", user.strict)
        return folder / "dist"

    return make
