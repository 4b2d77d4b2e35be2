# Scores heed's default tagger, masked LM or translator beside a simple baseline. See ./run baselines --help.

source "$root/.ci/python.sh"
in_turn compile heed
python=${HEED_PYTHON:-$build/venv/baselines/bin/python}
[[ -n ${HEED_PYTHON:-} ]] || in_turn make_venv baselines scikit-learn sacrebleu
exec "$python" "$root/apps/bench/peers/baselines.py" "$build/heed" "$@"
