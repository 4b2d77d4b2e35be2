"""What the tests of installing share. They work in temporary folders, outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = ("autograd", "nn", "optim", "data", "apps")
# A user's own flags would blur what heed adds.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("CXXFLAGS", "CMAKE_BUILD_TYPE", "HEED_COMMAND")
}


def run(*command, cwd=None):
    """The output of a command that must succeed."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def configure_program(folder, examples, *options):
    """Makes the user's project in `folder`, with no build type, and returns its build folder."""
    source = shutil.copytree(Path(__file__).parent / "program", folder / "program")
    for name in ("training_loop.cpp", "stepping.cpp"):
        shutil.copy(examples / name, source)
    run("cmake", "-S", source, "-B", folder / "build", "-G", "Ninja", *options)
    return folder / "build"


def check_that_the_program_trains(build):
    run("cmake", "--build", build, "--parallel", len(os.sched_getaffinity(0)))
    link = run("ninja", "-C", build, "-t", "commands", "training_loop").splitlines()[-1]
    assert link.index("libheed_data.a") < link.index(
        "training_loop.cpp.o"
    )  # so its optimised inline functions are kept
    output = run(build / "training_loop", cwd=build)
    losses = [float(loss) for loss in re.findall(r"loss +([\d.]+)", output)]
    assert losses[-1] < losses[0] / 3
    assert "Once upon a time" in output
    assert "finite difference" in run(build / "stepping", cwd=build)
