# ./run fuzz [NAME] [SECONDS] runs one fuzzer, or each in turn, for 600 seconds unless told. It stops at a finding.

source "$root/.ci/sanitized.sh"

chosen=() seconds=600
for argument; do
  if [[ $argument =~ ^[1-9][0-9]*$ ]]; then
    seconds=$argument
  elif [[ " ${fuzzers[*]} " == *" $argument "* ]]; then
    chosen+=("$argument")
  else
    say "error: expected a number of seconds or a fuzzer (${fuzzers[*]}), got $argument"
    exit 2
  fi
done
((${#chosen[@]} > 0)) || chosen=("${fuzzers[@]}")

compile_sanitized heed_fuzz
for name in "${chosen[@]}"; do
  say "Fuzzing $name for $seconds s"
  fuzz "$name" "$build/corpus/$name" "-max_total_time=$seconds"
done
