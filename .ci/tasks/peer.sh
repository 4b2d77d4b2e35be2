# Times heed beside PyTorch, transformers, ONNX Runtime and llama.cpp. See ./run peer --help.

source "$root/.ci/python.sh"
in_turn install_packages libtcmalloc-minimal4
in_turn compile heed
find_peer_python
if [[ -z ${HEED_PYTHON:-} ]] && ! "$python" -c 'import llama_cpp' 2>/dev/null; then
  say "Installing ONNX Runtime, and building llama.cpp for this processor (some minutes)"
  in_turn quietly "$python" -m pip install --no-binary llama-cpp-python onnx onnxruntime gguf llama-cpp-python
fi
exec "$python" "$root/apps/bench/peers/compare.py" "$@"
