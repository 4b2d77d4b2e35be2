# Times heed beside PyTorch and transformers. See ./run peer --help.

source "$root/.ci/python.sh"
in_turn install_packages libtcmalloc-minimal4
in_turn compile heed
find_peer_python
exec "$python" "$root/apps/bench/peers/compare.py" "$@"
