"""`./run`, beside a project of one file and with stand-ins for the package managers, so that nothing is installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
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
CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.22)
project(heed CXX)
add_executable(heed heed.cpp)
"""
INSTALLER = 'cat >/dev/null; echo noise; echo "$@" >>"$0.log"; [ -z "$BROKEN" ]'


def query(skipped, if_there, if_missing):
    """A script that answers for each package after the flags, and fails if one is in $MISSING."""
    choice = f'case " $MISSING " in *" $p "*) {if_missing}; status=1 ;; *) {if_there} ;; esac'
    return f"shift {skipped}; status=0; for p; do {choice}; done; exit $status"


SYSTEMS = {
    "apt-get": {"apt-get": INSTALLER, "dpkg-query": query(3, 'printf "installed:$p;"', ":")},
    "dnf": {"dnf": INSTALLER, "rpm": query(2, 'echo "$p-1.0-1.x86_64"', 'echo "no package provides $p"')},
    "pacman": {"pacman": f'if [ "$1" = --deptest ]; then {query(1, ":", "echo $p")}; fi; {INSTALLER}'},
    "brew": {
        "brew": f"""prefix="${{0%/*}}/../homebrew"
            case $1 in --prefix) echo "$prefix"; exit ;; esac
            for p; do mkdir -p "$prefix/opt/$p"; done; {INSTALLER}""",
        "sudo": "exit 1",
    },
    "none": {},
}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """A folder of all that is on PATH, but for this machine's package managers."""
    folder = tmp_path_factory.mktemp("programs")
    found = {file.name: file for path in reversed(os.get_exec_path()) for file in Path(path).glob("*")}
    for name in found.keys() - {*SYSTEMS, "micromamba"}:
        (folder / name).symlink_to(found[name])
    return folder


@pytest.fixture
def manager():
    return "apt-get"


@pytest.fixture
def project(tmp_path, monkeypatch, programs, manager):
    tools, project = tmp_path / "tools", tmp_path / "my project"
    tools.mkdir()
    for name, script in {"sudo": 'exec "$@"', **SYSTEMS[manager]}.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{programs}")

    shutil.copytree(ROOT / ".ci", project / ".ci")
    shutil.copy(ROOT / "run", project)
    (project / "heed.cpp").write_text(PROGRAM)
    (project / "CMakeLists.txt").write_text(CMAKE_LISTS)
    return project


def installed(project, manager):
    """The arguments of the manager's last call that was no query."""
    return (project.parent / "tools" / f"{manager}.log").read_text().splitlines()[-1]


def install(project, packages):
    """Runs a task that only asks for packages."""
    (project / ".ci/tasks/ask.sh").write_text(f"in_turn install_packages {packages}\necho done\n")
    return run("./run", "ask", cwd=project)


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, input="piped", capture_output=True, text=True, check=False)
    return done.returncode, done.stdout, done.stderr


def test_it_installs_builds_and_then_stays_silent(project, monkeypatch):
    monkeypatch.setenv("MISSING", "libfmt-dev libfmt-devt64 libhwy-dev libhwy-devt64")
    status, out, err = run("./run", cwd=project)
    assert (status, out) == (0, "./run:piped")
    assert err.startswith("Installing libfmt-dev libhwy-dev\nBuilding heed")
    assert installed(project, "apt-get").endswith("install -y --no-install-recommends libfmt-dev libhwy-dev")

    monkeypatch.delenv("MISSING")
    assert run("./run", cwd=project) == (0, "./run:piped", "")
    assert run("./run", "no such file", cwd=project) == (3, "./run:", "")


def test_a_library_that_debian_13_renamed_is_not_installed_again(project, monkeypatch):
    monkeypatch.setenv("MISSING", "libtcmalloc-minimal4")
    assert install(project, "libtcmalloc-minimal4") == (0, "done\n", "")


@pytest.mark.parametrize(
    ("manager", "missing", "call"),
    [
        ("dnf", "gcc-c++ json-devel libcsv-devel", "install -y --setopt=install_weak_deps=False"),
        ("pacman", "gcc nlohmann-json icu", "-S --needed --noconfirm"),
    ],
)
def test_another_linux_installs_what_it_lacks_by_its_own_names(project, monkeypatch, manager, missing, call):
    monkeypatch.setenv("MISSING", missing)
    assert install(project, '"${build_packages[@]}"') == (0, "done\n", f"Installing {missing}\n")
    assert installed(project, manager) == f"{call} {missing}"

    monkeypatch.delenv("MISSING")
    assert install(project, '"${build_packages[@]}"') == (0, "done\n", "")


@pytest.mark.parametrize("manager", ["brew"])
def test_the_build_finds_what_homebrew_keeps_apart(project):
    keg = project.parent / "homebrew/opt/icu4c/include"
    keg.mkdir(parents=True)
    (keg / "only_in_the_keg.h").touch()
    (project / "CMakeLists.txt").write_text(CMAKE_LISTS + "find_path(KEG only_in_the_keg.h REQUIRED)\n")
    assert run("./run", cwd=project)[:2] == (0, "./run:piped")
    formulae = set(installed(project, "brew").split())
    assert formulae >= {"install", "highway", "libarchive", "openssl@3"}
    assert not formulae & {"icu4c", "-", "g++"}
    assert run("./run", cwd=project) == (0, "./run:piped", "")


@pytest.mark.parametrize("manager", ["pacman"])
def test_a_package_of_the_aur_is_named_after_the_rest_is_installed(project, monkeypatch):
    monkeypatch.setenv("MISSING", "fmt libcsv")
    error = "error: install from the AUR, and run this again: libcsv\n"
    assert run("./run", cwd=project) == (1, "", f"Installing fmt\n{error}")


@pytest.mark.parametrize("manager", ["apt-get", "dnf", "pacman", "brew"])
def test_a_failed_install_stops_the_task_and_shows_why(project, monkeypatch):
    monkeypatch.setenv("MISSING", "cmake cmaket64")
    monkeypatch.setenv("BROKEN", "1")
    status, out, err = install(project, "cmake")
    assert (status, out) == (1, "")
    assert "noise\nerror: " in err


@pytest.mark.parametrize("manager", ["dnf"])
def test_the_test_task_knows_the_name_of_all_that_it_needs(project, monkeypatch):
    monkeypatch.setenv("MISSING", "chromedriver openmpi-devel procps-ng")
    (project / ".ci/python.sh").write_text('make_venv() { echo "$@"; exit 7; }\n')
    status, out, err = run("./run", "test", cwd=project)
    assert (status, out) == (7, "test pytest pexpect selenium\n")
    assert installed(project, "dnf").endswith(" chromedriver openmpi-devel procps-ng")
    assert "Debian" not in err


@pytest.mark.parametrize(("manager", "hint"), [("dnf", "calls qemu-user\n"), ("none", "calls: cmake qemu-user\n")])
def test_a_package_with_no_known_name_is_left_to_the_user(project, hint):
    status, out, err = install(project, "cmake qemu-user")
    assert (status, out) == (0, "done\n")
    assert err.endswith(hint)


def test_the_newest_libraries_need_micromamba(project):
    assert run("./run", "newest", cwd=project) == (1, "", "error: this task needs micromamba on PATH\n")


def test_paths_stay_relative_to_the_caller(project):
    (project.parent / "a note").write_text("here")
    assert run("my project/run", "a note", cwd=project.parent)[:2] == (0, "my project/run:here")


def test_a_cpp_file_is_compiled_and_run_with_its_arguments(project):
    (project / "build").mkdir()
    (project / "build/heed-c++").write_text('#!/bin/sh\nexec c++ "$@"\n')
    (project / "build/heed-c++").chmod(0o755)
    (project.parent / "my own.cpp").write_text("#include <cstdio>\nint main(int n, char** w) { puts(w[1]); return n; }")
    assert run("my project/run", "my own.cpp", "a b", "c", cwd=project.parent)[:2] == (3, "a b\n")
    assert not list(project.glob("build/program.*"))
    assert "other.cpp: no such file" in run("./run", "other.cpp", cwd=project)[2]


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
