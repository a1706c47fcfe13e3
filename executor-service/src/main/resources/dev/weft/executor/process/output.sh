# shellcheck shell=bash disable=SC2034,SC2154 # Its variables are shared with supervise.sh.
# Copies a job's output to its log, and keeps the log within its limit.

readonly DRAIN_MILLIS=5000

# Keeps an eighth of the limit from the log's start and the rest from its end, by punching a hole, which changes no
# offset.
trim() {
  local size=$1 head=$((log_limit / 8))
  ((size > log_limit)) || return 0
  ln -sfT "$head $((head + size - log_limit))" "$folder/trimmed.new" && mv -T "$folder/trimmed.new" "$folder/trimmed" &&
    fallocate --punch-hole --offset "$head" --length $((size - log_limit)) "$folder/output.log"
} 2>/dev/null

# Copies the job's output to the log, trimming after at most 8 MiB. On a full disk the output is dropped, and the job
# keeps running.
copy_output() {
  local size=0 before copied
  while :; do
    before=$size
    dd bs=64K count=128 status=none >&5 2>/dev/null
    copied=$?
    size=$(stat -Lc %s /dev/fd/5) || size=$before
    trim "$size"
    ((copied == 0 && size == before)) && return
    ((copied == 0)) || sleep "$POLL_SECONDS"
  done
} 5>>"$folder/output.log"

drain_output() {
  read_clock
  local deadline=$((now + DRAIN_MILLIS))
  while kill -0 "$pump" 2>/dev/null && read_clock && ((now < deadline)); do
    sleep 0.005
  done
}
