# Cross-compiles the kernel checks for aarch64, and runs them under qemu. Arguments go to doctest.

arm=$build/arm

# Unpacks Debian's arm64 libraries in a folder. With lists of its own, apt needs neither root nor a new architecture.
unpack_arm_packages() {
  [[ $(cat "$arm/unpacked" 2>/dev/null) != "$*" ]] || return 0
  say "Unpacking $* for arm64"
  rm -rf "$arm"
  mkdir -p "$arm/apt/lists/partial"
  cd "$arm/apt" || exit
  local package shared options=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::status=/dev/null
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
  apt-get "${options[@]}" update </dev/null >"$log" 2>&1 ||
    say "Some package lists could not be updated; trying those at hand"
  # The names of their shared libraries differ between Debian's releases: libfmt9 or libfmt10, libhwy1 or libhwy1t64.
  mapfile -t shared < <(LC_ALL=C apt-cache "${options[@]}" depends "$@" |
    sed -n 's/^ *Depends: \(lib\(fmt\|hwy\)[0-9].*\)/\1/p')
  quietly apt-get "${options[@]}" download "$@" "${shared[@]}"
  for package in *.deb; do dpkg-deb --extract "$package" "$arm/root"; done
  rm -rf "$arm/apt"
  echo "$*" >"$arm/unpacked"
}

in_turn install_packages cmake ninja-build g++-aarch64-linux-gnu qemu-user
(unpack_arm_packages libfmt-dev libhwy-dev nlohmann-json3-dev doctest-dev)

say "Building the kernel checks for aarch64"
quietly cmake -S "$root/tests/arm" -B "$arm/build" -G Ninja ${HEED_WERROR:+"-DHEED_WERROR=$HEED_WERROR"} \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  "-DCMAKE_FIND_ROOT_PATH=$arm/root" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY
quietly cmake --build "$arm/build" --parallel "$jobs"

checks=(-L /usr/aarch64-linux-gnu "$arm/build/kernel_checks")
# The Cortex-A76 has dot products of bytes. The Cortex-A53 has nothing beyond the first 64-bit instruction set.
HEED_EXPECTS_DOTS=1 qemu-aarch64 -cpu cortex-a76 "${checks[@]}" --test-case='*NEON*,*8 bits equals*'
exec qemu-aarch64 -cpu cortex-a53 "${checks[@]}" "$@"
