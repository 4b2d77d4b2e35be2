"""heed as a subproject, fetched from a git repository on this machine."""

import json
import shutil
from pathlib import Path

import pytest
from outside import LIBRARIES, ROOT, check_that_the_program_trains, configure_program, run


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fetch")
    repository = folder / "heed"  # of the files as they are now, committed or not
    for name in (*LIBRARIES, ".cmake", "tests"):
        shutil.copytree(ROOT / name, repository / name)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=heed")

    unneeded = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "spdlog", "doctest", "MPI")]
    options = [f"-DHEED_URL={repository.as_uri()}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *unneeded]
    return configure_program(folder, ROOT / "apps" / "examples", *options)


def flags_by_file(build):
    commands = json.loads((build / "compile_commands.json").read_text())
    return {entry["file"]: entry["command"].split() for entry in commands}


def flags_of(build, name):
    (flags,) = (flags for file, flags in flags_by_file(build).items() if Path(file).name == name)
    return flags


def test_the_project_keeps_its_own_flags(build):
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    assert [flag for flag in flags_of(build, "training_loop.cpp") if flag.startswith(("-O", "-W", "-f", "-DN"))] == []


def test_heed_is_optimised_with_no_build_type(build):
    levels = {file: [flag for flag in flags if flag.startswith("-O")] for file, flags in flags_by_file(build).items()}
    for part, level in [("tuned.cpp", "-O2"), ("heed_data.dir", "-O2"), ("heed_autograd.dir", "-O1")]:
        assert {flags[-1] for file, flags in levels.items() if part in file} == {level}


def test_only_the_libraries_are_built(build):
    programs = [line for line in (build / "build.ninja").read_text().splitlines() if "CXX_EXECUTABLE_LINKER" in line]
    assert sorted(line.split()[1] for line in programs) == ["stepping:", "training_loop:"]
    assert "Total Tests: 0" in run("ctest", "--test-dir", build, "--show-only")
    assert "EDIT_LIBRARY" not in (build / "CMakeCache.txt").read_text()


def test_nothing_is_installed_unasked(build, tmp_path):
    run("cmake", "--install", build, "--prefix", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_program_trains_through_fetch_content(build):
    check_that_the_program_trains(build)
