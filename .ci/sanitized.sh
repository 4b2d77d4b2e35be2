# What the tasks sanitize and fuzz share: one build by Clang, with AddressSanitizer and UndefinedBehaviorSanitizer.

build=$build/sanitize
fuzzers=(safetensors config adapter tokenizer template table conll workbook archive debugger lab)
# Recording a deep stack for each allocation would be a good part of the time.
export ASAN_OPTIONS=${ASAN_OPTIONS:-malloc_context_size=4} UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}

compile_sanitized() {
  in_turn install_packages clang-19 libclang-rt-19-dev llvm-19 python3
  in_turn compile "$1" -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None -DHEED_SANITIZE=ON -DHEED_WERROR=ON \
    -DHEED_TESTS=ON -DHEED_MPI=OFF  # the ordinary build has MPI, so this one covers its absence
  in_turn quietly python3 "$root/tests/fuzz/make_seeds.py" "$build/seeds"
}

# fuzz NAME CORPUS FLAG... adds what is new to the folder CORPUS, and leaves an input that fails in build/sanitize.
fuzz() {
  mkdir -p "$2"
  # Thousands of exceptions clog AddressSanitizer's copy of the stack, and the fuzzer slows tenfold.
  ASAN_OPTIONS+=:detect_stack_use_after_return=0 "$build/heed_fuzz" "--target=$1" "-dict=$build/seeds/$1.dict" \
    "-artifact_prefix=$build/$1-" -max_len=16384 -timeout=30 -malloc_limit_mb=1024 -print_final_stats=1 \
    "${@:3}" "$2" "$build/seeds/$1"
}
