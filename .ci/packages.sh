# Installs packages with the system's own manager. Callers use Debian's names. macOS runs this in bash 3.2.

# "-" is nothing to install, and "aur:" is a package that pacman can see but not fetch.
package_names='
apt-get               dnf               pacman           brew
g++                   gcc-c++           gcc              -
cmake                 cmake             cmake            cmake
ninja-build           ninja-build       ninja            ninja
ca-certificates       ca-certificates   ca-certificates  -
libfmt-dev            fmt-devel         fmt              fmt
libspdlog-dev         spdlog-devel      spdlog           spdlog
libcli11-dev          cli11-devel       cli11            cli11
nlohmann-json3-dev    json-devel        nlohmann-json    nlohmann-json
libhwy-dev            highway-devel     highway          highway
libicu-dev            libicu-devel      icu              icu4c
libcsv-dev            libcsv-devel      aur:libcsv       libcsv
libarchive-dev        libarchive-devel  libarchive       libarchive
zlib1g-dev            zlib-devel        zlib             -
libpugixml-dev        pugixml-devel     pugixml          pugixml
libcurl4-openssl-dev  libcurl-devel     curl             curl
libssl-dev            openssl-devel     openssl          openssl@3
libedit-dev           libedit-devel     libedit          libedit
libcpp-httplib-dev    cpp-httplib-devel aur:cpp-httplib  cpp-httplib
pkgconf               pkgconf           pkgconf          pkgconf
doctest-dev           doctest-devel     doctest          doctest
python3-venv          python3           python           python
graphviz              graphviz          graphviz         graphviz
chromium              chromium          chromium         -
chromium-driver       chromedriver      -                -
zsh                   zsh               zsh              zsh
fish                  fish              fish             fish
libopenmpi-dev        openmpi-devel     openmpi          open-mpi
procps                procps-ng         procps-ng        -
'

for manager in apt-get dnf pacman brew ''; do
  ! command -v "$manager" >/dev/null || break
done
[[ $manager != brew ]] || brew_prefix=$(brew --prefix)

# Prints what this system calls the packages.
local_names() {
  local package debian dnf pacman brew
  for package; do
    if [[ $manager == apt-get ]]; then echo "$package"; continue; fi
    while read -r debian dnf pacman brew; do
      [[ $debian != "$package" ]] || break
    done <<<"$package_names"
    if [[ -z $debian ]]; then
      say "See that you have what Debian calls $package"
    elif [[ ${!manager} != - ]]; then
      echo "${!manager}"
    fi
  done
}

# Prints those of the local names that are not installed. Every run comes here, so the manager is asked only once.
# Debian 13 ends some libraries' names in t64, and installs them under the old name too.
missing_of() {
  local name found
  case $manager in
    apt-get) found=$(dpkg-query -W -f '${db:Status-Status}:${Package};' "$@" "${@/%/t64}" 2>/dev/null || true) ;;
    dnf) found=$(LC_ALL=C rpm --query --whatprovides "$@" 2>&1 || true) ;;
    pacman) found=$(pacman --deptest "${@#aur:}" || true) ;;
  esac
  for name; do
    case $manager in
      apt-get) [[ ";$found" == *";installed:$name;"* || ";$found" == *";installed:${name}t64;"* ]] ;;
      dnf) [[ $found$'\n' != *"no package provides $name"$'\n'* ]] ;;
      pacman) [[ $'\n'$found$'\n' != *$'\n'"${name#aur:}"$'\n'* ]] ;;
      brew) [[ -e $brew_prefix/opt/$name ]] ;;
    esac || echo "$name"
  done
}

install_local() {
  say "Installing $*"
  local as_root=env
  if [[ $manager != brew ]] && ((EUID != 0)); then
    as_root=sudo
    sudo true || { say "error: that needs root. Have these installed with $manager: $*"; exit 1; }
  fi
  case $manager in
    apt-get)
      local apt=("$as_root" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120)
      "${apt[@]}" update </dev/null >"$log" 2>&1 || say "Some package lists could not be updated; trying those at hand"
      quietly "${apt[@]}" install -y --no-install-recommends "$@"
      ;;
    dnf) quietly "$as_root" dnf install -y --setopt=install_weak_deps=False "$@" ;;
    # Arch supports new lists only along with an upgrade of the whole system, which is for its owner to start.
    pacman) "$as_root" pacman -S --needed --noconfirm "$@" </dev/null >"$log" 2>&1 ||
      fail_with_log "pacman failed. If its lists are old, run pacman -Syu" ;;
    brew) quietly brew install --formula "$@" ;;
  esac
}

install_packages() {
  if [[ -z $manager ]]; then
    [[ -x $build/heed && $* == "${build_packages[*]}" ]] ||
      say "There is no apt, dnf, pacman or Homebrew here. Install what Debian calls: $*"
    return
  fi
  local name names=() missing=() from_aur=
  for name in $(local_names "$@"); do names+=("$name"); done
  ((${#names[@]} > 0)) || return 0
  for name in $(missing_of "${names[@]}"); do
    if [[ $name == aur:* ]]; then from_aur+=" ${name#aur:}"; else missing+=("$name"); fi
  done
  ((${#missing[@]} == 0)) || install_local "${missing[@]}"
  [[ -z $from_aur ]] || { say "error: install from the AUR, and run this again:$from_aur"; exit 1; }
}

# Prints the folders of Homebrew's packages as a CMake list. It links some, such as icu4c, into no common folder.
brew_folders() {
  local name
  for name in $(local_names "$@"); do printf '%s;' "$brew_prefix/opt/$name"; done
  echo "$brew_prefix"
}
