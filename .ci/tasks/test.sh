# Runs the tests. Arguments go to ctest.

in_turn install_packages python3-pytest python3-pexpect graphviz python3-selenium chromium chromium-driver zsh fish \
  libopenmpi-dev procps
in_turn compile all -DHEED_TESTS=ON
exec ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
