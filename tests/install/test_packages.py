"""The .deb and the tarball that `./run package` leaves in build/packages."""

import json
import re

import pytest
from outside import LIBRARIES, ROOT, check_that_the_program_trains, configure_program, run

INTERNAL = re.compile(r"/(detail|kernels|cli|tasks|run|ranks)/")


def package(pattern):
    (file,) = (ROOT / "build" / "packages").glob(pattern)
    return file


def files_under(folder, pattern="*"):
    return {str(file.relative_to(folder)) for file in folder.rglob(pattern) if file.is_file()}


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    """Its /usr."""
    folder = tmp_path_factory.mktemp("deb")
    run("dpkg-deb", "--extract", package("*.deb"), folder)
    return folder / "usr"


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    """Its tree, under a name that the build never saw."""
    folder = tmp_path_factory.mktemp("tarball")
    run("tar", "-xf", package("*.tar.gz"), "-C", folder)
    (top,) = folder.iterdir()
    return top.rename(folder / "moved here")


def test_the_deb_trains_a_model_and_uses_it(deb, tmp_path):
    heed = deb / "bin" / "heed"
    assert run(heed, "--version") == "heed " + run("dpkg-deb", "--field", package("*.deb"), "Version")
    result = json.loads(run(heed, "train", "gpt", "toy:stories", "--out", "gpt", "--steps", 10, "--json", cwd=tmp_path))
    assert result["steps"] == 10
    assert run(heed, "generate", "gpt", "Once", "--max-tokens", 5, cwd=tmp_path).startswith("Once")
    run(heed, "explain", "gpt", "Once upon", "--out", "page.html", cwd=tmp_path)
    assert "<script" in (tmp_path / "page.html").read_text()


def test_the_deb_depends_on_all_that_is_linked_or_loaded(deb):
    depends = set(re.findall(r"(?:^|, )([\w.+-]+)", run("dpkg-deb", "--field", package("*.deb"), "Depends")))
    linked = re.findall(r"NEEDED +(\S+)", run("objdump", "--private-headers", deb / "bin" / "heed"))
    loaded = ["libcurl.so.4", "libcrypto.so.3"]
    for_programs = ["libfmt.so", "libhwy.so", "libicuuc.so", "libcsv.so", "libarchive.so", "libpugixml.so", "libz.so"]
    assert "libc.so.6" in linked
    for library in linked + loaded + for_programs:
        owners = set(re.findall(r"^([\w.+-]+):", run("dpkg-query", "--search", f"*/{library}"), re.MULTILINE))
        provided = re.findall(r"[\w.+-]+", run("dpkg-query", "--show", "--showformat=${Provides} ", *owners))
        assert depends & {*owners, *provided}, f"{library} is in {owners}"


def test_both_hold_the_same_files(deb, tarball):
    assert files_under(deb) == files_under(tarball)
    assert files_under(deb) >= {
        "bin/heed",
        *(f"lib/libheed_{name}.a" for name in LIBRARIES),
        "share/bash-completion/completions/heed",
        "share/zsh/vendor-completions/_heed",
        "share/fish/vendor_completions.d/heed.fish",
        "share/doc/heed/copyright",
        "share/doc/heed/README.md",
        "share/doc/heed/docs/install.md",
    }


def test_the_installed_completions_are_those_that_heed_prints(deb):
    for shell, file in [("bash", "bash-completion/*/heed"), ("zsh", "zsh/site*/_heed"), ("fish", "fish/*/heed.fish")]:
        (script,) = (deb / "share").glob(file)
        assert script.read_text() == run(deb / "bin" / "heed", "completion", shell)


def test_the_headers_are_those_that_the_docs_show_and_no_internal_ones(deb):
    installed = files_under(deb / "include" / "heed")
    shown = "".join(file.read_text() for file in [*ROOT.glob("docs/*.md"), *ROOT.glob("apps/examples/*.cpp")])
    assert "apps/pipeline/pipeline.h" in shown
    assert set(re.findall(r"<heed/([\w/]+\.h)>", shown)) <= installed
    assert not [header for header in installed if INTERNAL.search(header)]


def test_the_headers_need_only_each_other_fmt_and_the_standard_library(deb, tmp_path):
    headers = sorted(files_under(deb / "include"))
    assert "heed/nn/nn.h" in headers
    for header in headers:
        for name in re.findall(r"^\s*#\s*include\s*.(.+?)[>\"]", (deb / "include" / header).read_text(), re.MULTILINE):
            assert name in headers or re.fullmatch(r"fmt/\w+\.h|[a-z_]+", name), f"{header} includes {name}"

    (tmp_path / "all.cpp").write_text("".join(f"#include <{header}>\n" for header in headers))
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
    run("c++", "-std=c++20", "-fsyntax-only", *warnings, "-I", deb / "include", tmp_path / "all.cpp")


def test_the_cmake_package_names_no_absolute_path(tarball):
    files = list((tarball / "lib" / "cmake" / "heed").iterdir())
    assert files
    for file in files:
        assert not re.findall(r"[\s\";:]/\w+/\S+", file.read_text()), file.name


def test_a_program_trains_through_find_package(tarball, tmp_path):
    unneeded = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("nlohmann_json", "CURL", "OpenSSL", "MPI")]
    examples = tarball / "share" / "doc" / "heed" / "apps" / "examples"
    build = configure_program(tmp_path, examples, f"-DCMAKE_PREFIX_PATH={tarball}", *unneeded)
    assert f"heed_DIR:PATH={tarball}/" in (build / "CMakeCache.txt").read_text()
    check_that_the_program_trains(build)


def test_the_installed_compiler_builds_a_program_and_an_exercise(tarball, tmp_path):
    source = tarball / "share" / "doc" / "heed" / "apps" / "examples" / "gradient.cpp"
    run(tarball / "bin" / "heed-c++", source, "-o", tmp_path / "gradient")
    assert run(tmp_path / "gradient")
    assert str(ROOT) not in (tarball / "bin" / "heed-c++").read_text()
    run(tarball / "bin" / "heed", "exercise", "product", cwd=tmp_path)  # writes it
    with pytest.raises(AssertionError, match="still has a gap"):
        run(tarball / "bin" / "heed", "exercise", "product", cwd=tmp_path)


def test_a_missing_libcsv_is_named(tarball, tmp_path):
    no_library = ["-DHEED_CSV_LIBRARY=OFF", f"-DCMAKE_PREFIX_PATH={tarball}"]
    with pytest.raises(AssertionError, match="libcsv-dev"):
        configure_program(tmp_path, ROOT / "apps" / "examples", *no_library)
