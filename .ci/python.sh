# Python environments, for the tasks that need one.

# make_venv NAME REQUIREMENT... makes build/venv/NAME, unless it is there with these requirements.
make_venv() {
  local venv=$build/venv/$1
  shift
  [[ $(cat "$venv/made-for" 2>/dev/null) != "$venv $*" ]] || return 0
  install_packages python3-venv
  say "Installing $* in $venv"
  quietly python3 -m venv --clear "$venv"
  quietly "$venv/bin/python" -m pip install --no-compile "$@"  # little of PyTorch is ever imported
  echo "$venv $*" >"$venv/made-for"
}

# Sets `python` to an interpreter that has PyTorch.
find_peer_python() {
  python=${HEED_PYTHON:-$build/venv/peer/bin/python}
  [[ -n ${HEED_PYTHON:-} ]] || in_turn make_venv peer torch transformers sentence-transformers peft gguf trl pytest
}
