# A throwaway grid on the loopback interface. Source it; do not run it.
# Sourcing makes the folder $scratch. On exit, the devices stop and the folder goes.
# shellcheck shell=bash

scratch=$(mktemp -d -t skep.XXXXXX)
device_pids=()

stop_grid() {
  local i
  # The server goes last, so that workers can hand their tasks back to it.
  for ((i = ${#device_pids[@]} - 1; i >= 0; i--)); do
    kill "${device_pids[i]}" 2>/dev/null || true
    wait "${device_pids[i]}" || true
  done
  rm -rf "$scratch"
}
trap stop_grid EXIT

# start_device NAME COMMAND [ARGUMENT...] runs `skep COMMAND` with a home of its own.
start_device() {
  local name=$1
  shift
  SKEP_HOME=$scratch/$name skep "$@" --name "$name" >"$scratch/$name.log" 2>&1 &
  device_pids+=("$!")
}

# await_device NAME COMMAND... returns once COMMAND succeeds, and fails if the newest device dies.
await_device() {
  local name=$1 deadline=$((SECONDS + 60))
  shift
  until "$@"; do
    if ! kill -0 "${device_pids[-1]}" 2>/dev/null || ((SECONDS > deadline)); then
      echo "$name did not start:" >&2
      cat "$scratch/$name.log" >&2
      return 1
    fi
    sleep 0.05
  done
}

is_online() {
  grep -q "^$1 .* online$" <<<"$(skep devices)"
}

# start_server NAME [OPTION...] also points later commands at that server, as its owner.
start_server() {
  local name=$1
  shift
  start_device "$name" serve --listen 127.0.0.1:0 "$@"
  await_device "$name" grep -qs '^serving on ' "$scratch/$name.log"
  export SKEP_HOME=$scratch/$name
}

# start_worker NAME [OPTION...]
start_worker() {
  local name=$1 code
  shift
  code=$(skep invite)
  start_device "$name" work "$code" "$@"
  await_device "$name" is_online "$name"
}
