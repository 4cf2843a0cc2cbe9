# shellcheck shell=bash disable=SC2034  # the scripts that source this file use the lists
# The packages of Debian and Ubuntu that the project needs.

library_packages=(g++ cmake ninja-build ccache libfmt-dev libdnnl-dev libzip-dev zlib1g-dev
  libdlpack-dev libxbyak-dev nlohmann-json3-dev libcsv-dev libstb-dev)
program_packages=("${library_packages[@]}" libcli11-dev)
python_packages=("${library_packages[@]}" python3-dev python3-venv)
mpi_packages=(libopenmpi-dev openmpi-bin)
reference_packages=(g++ python3 python3-clang)
test_packages=("${program_packages[@]}" "${reference_packages[@]}" libgtest-dev libgmock-dev
  librapidcheck-dev dataset-fashion-mnist python3-dev python3-venv "${mpi_packages[@]}")
fuzz_packages=("${library_packages[@]}" clang libclang-rt-dev)
install_test_packages=("${program_packages[@]}" git clang libomp-dev pkg-config dpkg-dev file)
lint_packages=("${test_packages[@]}" git clang-format clang-tidy libomp-dev shellcheck)

# Installs those of the given packages that are missing. It writes to standard error only.
install_packages() {
  # On other systems the user installs them, and CMake names what it cannot find.
  command -v apt-get >/dev/null || return 0

  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -cx installed) == 0 ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Some packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing the missing packages: ${missing[*]}" >&2
  # One unreachable package source need not stop the installation.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
}
