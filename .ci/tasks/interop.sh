# Holds heed against PyTorch and transformers. Arguments go to pytest.

source "$root/.ci/python.sh"
in_turn compile all -DHEED_TESTS=ON
find_peer_python
HEED_BINARY=$build/heed exec "$python" -m pytest -rfEs -p no:cacheprovider "$root/tests/interop" "$@"
