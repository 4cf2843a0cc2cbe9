# shellcheck shell=bash
# For the scripts that test an installation. It makes the folder $scratch.

scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$scratch/output" 2>&1 || fail "$*"$'\n'"$(<"$scratch/output")"
}
