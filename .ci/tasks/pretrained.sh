# Holds heed against transformers on real models, some gigabytes of them. Arguments go to pytest.

source "$root/.ci/python.sh"
in_turn compile heed -DHEED_TESTS=ON
in_turn compile save_gradients
in_turn compile save_tokenizer
in_turn compile manual_program
find_peer_python
HEED_BINARY=$build/heed exec "$python" -m pytest -rfEs -p no:cacheprovider "$root/tests/pretrained" "$@"
