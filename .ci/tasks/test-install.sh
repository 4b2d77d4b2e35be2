# Makes the packages, and uses them and the sources from outside, as other projects would. Arguments go to pytest.

in_turn install_packages git python3-pytest
source "$root/.ci/tasks/package.sh"
PYTHONDONTWRITEBYTECODE=1 exec pytest-3 -q -p no:cacheprovider "$root/tests/install" "$@"
