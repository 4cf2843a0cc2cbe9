# shellcheck shell=bash disable=SC2034  # the scripts that source this file use the variables
# What the scripts share. Nothing here changes the caller's working directory.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
preset=${CATENA_PRESET:-release}
build_dir=$root/build/$preset
venv=$root/build/python

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"

# Prints the script's opening comment and exits, if the first argument asks for help.
answer_help() {
  if [[ ${1:-} == --help || ${1:-} == -h ]]; then
    sed -n '1d; /^#/!q; s/^# \?//p' "$0"
    exit 0
  fi
}

# Makes the Python environment $venv, for which CMake then builds the package's extension module.
install_python_packages() {
  local wanted=$root/scripts/lib/requirements.txt
  cmp --silent "$wanted" "$venv/installed.txt" && return
  echo "Installing the Python packages into $venv" >&2
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted" >&2
  cp "$wanted" "$venv/installed.txt"
}

# Configures the build folder. CMake's output is shown only if it fails.
configure() {
  local output
  if ! output=$(cd "$root" && cmake --preset "$preset" 2>&1); then
    echo "$output" >&2
    return 1
  fi
}

# Builds the given targets, or all, and keeps standard output clean.
build() {
  configure
  (cd "$root" && cmake --build --preset "$preset" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}") >&2
}
