# What the checks share. scripts/check-platforms runs each in a root and a network of its own.
# shellcheck shell=bash
set -euo pipefail

cd "$(mktemp -d)" || exit
export SKEP_HOME=$PWD/root
started=()
trap 'kill "${started[@]}" 2>/dev/null || true' EXIT

fail() {
  echo "FAILED: $*" >&2
  tail -n 20 ./*.log >&2
  exit 1
}

# same WANTED COMMAND...
same() {
  local got
  got=$("${@:2}") || fail "${*:2} exited $?"
  [[ $got == "$1" ]] || fail "${*:2} printed '$got', not '$1'"
}

# await WHAT COMMAND...
await() {
  local end=$((SECONDS + 200))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < end)) || fail "it never happened that $1"
    sleep 0.2
  done
}

# prints PATTERN COMMAND...
prints() {
  grep -qE -e "$1" <<<"$("${@:2}")"
}

# start NAME COMMAND... logs to NAME.log.
start() {
  "${@:2}" >>"$1.log" 2>&1 &
  started+=("$!")
}

serve() {
  start root skep serve --listen 127.0.0.1:7537 --name root "$@"
  await "the server is ready" grep -q '^serving on' root.log
}

# A 440 Hz tone, and matrices of whole numbers whose product awk knows exactly.
make_inputs() {
  awk 'BEGIN { for (i = 0; i < 64000; i++) printf "%.17g\n", sin(i * 440 * 8 * atan2(1, 1) / 8000) }' >tone.csv
  awk 'BEGIN {
    for (i = 0; i < 120; i++) for (j = 0; j < 120; j++) {
      end = j < 119 ? "," : "\n"
      printf "%d%s", (i * j) % 7 - 3, end > "a.csv"
      printf "%d%s", (i + 2 * j) % 5, end > "b.csv"
      sum = 0
      for (k = 0; k < 120; k++) sum += ((i * k) % 7 - 3) * ((k + 2 * j) % 5)
      printf "%d%s", sum, end > "product.csv"
    }
  }'
}

# three_jobs PREFIX [JOB OPTION...] gives them the ids PREFIX-factor and so on.
three_jobs() {
  local id=$1
  shift
  [[ -f tone.csv ]] || make_inputs
  same "340282366920938463463374607431768211457: 59649589127497217 5704689200685129054721
18446744073709551617: 274177 67280421310721" skep factor 2^128+1 2^64+1 --id "$id-factor" "$@"
  seq 18446744073709551000 18446744073709551700 >numbers
  same "$(factor <numbers | sort)" skep factor --id "$id-list" "$@" <numbers
  prints '^ *440 .* 1$' skep fft tone.csv --rate 8000 --id "$id-fft" "$@" || fail "the tone is not found"
  skep matmul a.csv b.csv --id "$id-matmul" "$@" | sed -E 's/\.0\b//g; s/-0\b/0/g' | cmp - product.csv ||
    fail "the product is wrong"
}
