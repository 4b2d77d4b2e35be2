"""`./run`, beside a project of one file and with stand-ins for apt, so that nothing is installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAM = """
#include <cstdio>
#include <cstdlib>
int main(int argc, char** argv) {
  std::printf("%s:", std::getenv("HEED_COMMAND"));
  std::FILE* file = argc > 1 ? std::fopen(argv[1], "r") : stdin;
  for (int c; file && (c = std::fgetc(file)) != EOF;) std::putchar(c);
  return file ? 0 : 3;
}
"""
STAND_INS = {
    "dpkg-query": 'shift 3; for p; do case " $MISSING " in *" $p "*) ;; *) printf "installed:$p;" ;; esac; done',
    "apt-get": 'cat >/dev/null; echo noise; echo "$@" >>"$0.log"',
    "sudo": 'exec "$@"',
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    tools, project = tmp_path / "tools", tmp_path / "my project"
    tools.mkdir()
    project.mkdir()
    for name, script in STAND_INS.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")

    shutil.copy(Path(__file__).resolve().parents[2] / "run", project)
    (project / "heed.cpp").write_text(PROGRAM)
    (project / "CMakeLists.txt").write_text("project(heed CXX)\nadd_executable(heed heed.cpp)\n")
    return project


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, input="piped", capture_output=True, text=True, check=False)
    return done.returncode, done.stdout, done.stderr


def test_it_installs_builds_and_then_stays_silent(project, monkeypatch):
    monkeypatch.setenv("MISSING", "libfmt-dev libhwy-dev")
    status, out, err = run("./run", cwd=project)
    assert (status, out) == (0, "./run:piped")
    assert err.startswith("Installing libfmt-dev libhwy-dev\nBuilding heed")
    assert (
        (project.parent / "tools/apt-get.log").read_text().endswith("--no-install-recommends libfmt-dev libhwy-dev\n")
    )

    monkeypatch.delenv("MISSING")
    assert run("./run", cwd=project) == (0, "./run:piped", "")
    assert run("./run", "no such file", cwd=project) == (3, "./run:", "")


def test_paths_stay_relative_to_the_caller(project):
    (project.parent / "a note").write_text("here")
    assert run("my project/run", "a note", cwd=project.parent)[:2] == (0, "my project/run:here")


def test_two_at_once_build_once(project):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    runs = [subprocess.Popen(["./run"], cwd=project, text=True, **pipes) for _ in range(2)]
    outs, errs = zip(*(process.communicate() for process in runs), strict=True)
    assert outs == ("./run:", "./run:")
    assert "".join(errs).count("Building heed") == 1


def test_a_copy_builds_its_own_sources_and_shows_a_failure(project):
    run("./run", cwd=project)
    copy = shutil.copytree(project, project.parent / "copy")
    (copy / "heed.cpp").write_text("#error broken on purpose\n")
    status, out, err = run("./run", cwd=copy)
    assert (status, out) == (1, "")
    assert "broken on purpose" in err
    assert "error: the build failed" in err
