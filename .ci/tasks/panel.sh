# Scores heed's default classifier beside scikit-learn's, on your sets at several sizes. See ./run panel --help.

source "$root/.ci/python.sh"
in_turn compile heed
python=${HEED_PYTHON:-$build/venv/panel/bin/python}
[[ -n ${HEED_PYTHON:-} ]] || in_turn make_venv panel scikit-learn
exec "$python" "$root/apps/bench/peers/panel.py" "$build/heed" "$@"
