# What the scripts share. Source it; do not run it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SKEP_BUILD_DIR=$(realpath -m "${SKEP_BUILD_DIR:-$root/build}")
export SKEP_BUILD_DIR

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment that opens the calling script, and exits, if the first argument asks for help.
offer_help() {
  case ${1:-} in
    -h | --help)
      sed -n '2,/^[^#]/s/^# \?//p' "$0"
      exit 0
      ;;
  esac
}

available_mib() {
  awk '$1 == "MemAvailable:" { print int($2 / 1024) }' /proc/meminfo
}

# How many compilers to run at once: one for each core, as far as the memory goes.
compiler_count() {
  local mib_each=1500 cores fitting
  cores=$(nproc)
  fitting=$(($(available_mib) / mib_each))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((fitting < 1 ? 1 : fitting < cores ? fitting : cores))}"
}

# configure FOLDER [CMAKE OPTION...] is silent unless it fails.
configure() {
  local folder=$1 log
  shift
  log=$(cmake -S "$root" -B "$folder" "$@" 2>&1) || die "cannot configure $folder:"$'\n'"$log"
}

# project_files PATTERN... lists the files that git tracks or would track, from the root.
project_files() {
  local file
  git -C "$root" ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    if [[ -f $root/$file ]]; then echo "$file"; fi
  done
}
