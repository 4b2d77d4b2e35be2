# ./run newest [gcc] [clang] builds everything with conda-forge's newest compilers, CMake and libraries, with warnings as
# errors, and runs the library's fast tests and a few of the command's. Clang builds with libc++. It is for Linux.

(($# > 0)) || set -- gcc clang
for compiler; do
  [[ $compiler == gcc || $compiler == clang ]] || { say "error: expected gcc or clang, got $compiler"; exit 2; }
done
command -v micromamba >/dev/null || { say "error: this task needs micromamba on PATH"; exit 1; }

newest=$build/newest
tools=$newest/tools

# fetch FOLDER ARGUMENT... makes an environment, or brings it up to date.
fetch() {
  local verb=update before
  before=$(ls "$1/conda-meta" 2>/dev/null) || verb=create
  quietly micromamba "$verb" --yes --override-channels --channel conda-forge --prefix "$@"
  # A package's files keep their dates, so a build would not see that they are new.
  [[ $(ls "$1/conda-meta") == "$before" ]] || rm -rf "$newest"/{gcc,clang}
}

# libcsv is not on conda-forge. The system's is plain C, and is copied so that no other system header comes with it.
borrow_libcsv() {
  install_packages libcsv-dev
  local folder
  mkdir -p "$newest"/libcsv/{include,lib}
  cp -p /usr/include/csv.h "$newest/libcsv/include"
  for folder in /usr/lib64 /usr/lib /usr/lib/*-linux-gnu; do
    if [[ -e $folder/libcsv.so ]]; then cp -p "$folder"/libcsv.so* "$newest/libcsv/lib"; fi
  done
}

say "Fetching the newest compilers and libraries"
in_turn fetch "$tools" gxx clangxx libcxx-devel cmake ninja fmt cli11 cpp-httplib nlohmann_json libhwy icu libarchive pugixml \
  zlib libcurl openssl libedit doctest
in_turn fetch "$newest/spdlog" --no-deps spdlog  # beside fmt, one of the two would be held back
in_turn borrow_libcsv
source "$root/.ci/python.sh"
in_turn make_venv newest pytest pexpect
pytest=$build/venv/newest/bin/pytest
micromamba list --prefix "$tools" | awk '$1 ~ /^(gxx|clangxx|libcxx|cmake|fmt)$/ { print $1, $2 }' >&2

PATH=$tools/bin:$PATH
build_packages=()
for compiler; do
  build=$newest/$compiler
  flags=(-DCMAKE_CXX_COMPILER=g++)
  # conda-forge compiles fmt and spdlog for libstdc++, so with libc++ they are used as headers.
  [[ $compiler == gcc ]] || flags=(-DCMAKE_CXX_COMPILER=clang++ "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed"
    "-DCMAKE_CXX_FLAGS=-stdlib=libc++ -DFMT_HEADER_ONLY -UFMT_SHARED -USPDLOG_COMPILED_LIB -USPDLOG_SHARED_LIB")
  say "With $compiler:"
  in_turn compile all "${flags[@]}" "-DCMAKE_PREFIX_PATH=$tools;$newest/spdlog;$newest/libcsv" -DHEED_WERROR=ON \
    -DHEED_TESTS=ON -DHEED_MPI=OFF
  ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$jobs" \
    --tests-regex '^(autograd|nn|optim|data|gradcheck)$'
  HEED_BINARY=$build/heed PYTHONDONTWRITEBYTECODE=1 "$pytest" -q -p no:cacheprovider \
    "$root"/tests/cli/test_{completion,releases,usage}.py
done
