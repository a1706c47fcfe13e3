#!/bin/bash
# Runs one attempt to its end and records how it ended, whether or not an executor is alive.
# It starts in the attempt's folder, in a session of its own; AttemptFolder describes the files there.
#
#   supervise.sh run MARKER LIMIT     runs the job, unless the attempt is claimed already; secrets come on standard input
#   supervise.sh sweep MARKER LIMIT   kills what a dead supervisor left, and records the attempt as lost
#   supervise.sh trim MARKER LIMIT    brings the log within the limit
#   supervise.sh probe MARKER LIMIT   makes a sandbox and looks around in it; prints what is wrong if it fails
#
# MARKER is the NAME=VALUE in the job's environment that no other attempt has. LIMIT is the bytes of log to keep.
# shellcheck source-path=SCRIPTDIR
set -u

readonly POLL_SECONDS=0.02 YOUNG_MILLIS=5000 SETTLED_POLL_SECONDS=0.1
readonly folder=$PWD
read -r boot </proc/sys/kernel/random/boot_id
readonly marker=$2 log_limit=$3
job='' session='' outcome='' pump='' init='' cgroup='' members=() secrets=() as_user=()

source "${0%/*}/members.sh" || exit 1
source "${0%/*}/output.sh" || exit 1
source "${0%/*}/launch.sh" || exit 1
source "${0%/*}/sandbox.sh" || exit 1

# Sets `now`, in milliseconds since 1970. Bash has a clock of its own from version 5.
read_clock() {
  local micros=${EPOCHREALTIME:-$(date +%s%6N)}
  now=$((${micros/./} / 1000))
}

# Records the end and exits. Takes the outcome, the exit code or "-", the detail, and for a failed launch the blame.
finish() {
  close_sandbox
  [[ $cgroup ]] && rmdir "$cgroup" 2>/dev/null
  read_clock
  # Overwrite the reserved block, since the job may have filled the disk. If even that needs space, wait until there is
  # some.
  until printf '%s\0' "$now" "$1" "$2" "$3" "${4:-}" 1<>"$folder/end"; do
    [[ -d $folder ]] || exit 1
    sleep 1
  done
  sync "$folder/end" "$folder"
  exit 0
}

# Sets `uptime`, in milliseconds rounded down to ten. Unlike `now`, it does not jump when the clock is set.
read_uptime() {
  read -r uptime _ </proc/uptime
  uptime=$((10#${uptime/./} * 10))
}

# The rename tells the executor that the new limit holds, so it is read only afterwards, when nothing replaces it.
change_limit_if_asked() {
  local link
  [[ -L $folder/limit.new ]] && mv -T "$folder/limit.new" "$folder/limit" || return 0
  until link=$(readlink "$folder/limit"); do
    [[ -d $folder ]] || return 0
    sleep "$POLL_SECONDS"
  done
  limit_seconds=${link%%:*}
}

# Handles requests and enforces the time limit until the job has ended, and sets `code`. It polls because traps are not
# safe: one that interrupts `wait` can lose the exit code, and one inside a command substitution makes bash 5.2 exit.
await_job() {
  local pause=$POLL_SECONDS began
  read_uptime
  began=$uptime
  # Nothing writes to this pipe. Reading it with a timeout sleeps without starting a process.
  exec 3<> <(:)
  while kill -0 "$job"; do
    signal_if_asked
    stop_if_asked
    [[ $outcome ]] || change_limit_if_asked
    read_uptime
    [[ $limit_seconds ]] && ((uptime - began >= 10#${limit_seconds/./} + 10)) && stop_job TIMED_OUT
    ((uptime - began < YOUNG_MILLIS)) || pause=$SETTLED_POLL_SECONDS
    [[ $outcome ]] && break
    read -r -t "$pause" -u 3
  done
  wait "$job"
  code=$?
  job=''
} 2>/dev/null

run() {
  read_settings
  mapfile -d '' -t command <./command || exit 1
  if ((secret_count)); then
    mapfile -d '' -t secrets
    # If the executor died while writing the secrets, leave the attempt unclaimed for the next executor to start.
    [[ ${secrets[secret_count]:-} == end ]] || exit 1
    unset 'secrets[secret_count]'
  fi
  trap '' HUP INT TERM

  # Only one supervisor can ever make this link, so starting another is harmless.
  identify $$ && ln -sT "$identity" claim || exit 1
  sync . .. || refuse - HOST "the attempt could not be recorded on disk"
  [[ -L stop ]] && finish "$(readlink stop)" - ''
  choose_user
  hand_over_checkpoints
  make_cgroup
  [[ ! $propagation ]] || open_sandbox || refuse - HOST "the job's sandbox could not be made: $problem"
  check
  : >>"$folder/output.log" || refuse - HOST "the log could not be created"

  launch
  await_job
  kill_members
  drain_output
  if [[ ! $outcome ]]; then
    ((code == 0)) && outcome=SUCCEEDED || outcome=FAILED
  fi
  local detail=''
  if [[ $outcome == FAILED && $cgroup ]] && grep -qs '^oom_kill [1-9]' "$cgroup/memory.events"; then
    detail='the kernel killed it, because the host ran out of memory'
    # `oom` counts only the times that the cgroup reached its own limit.
    [[ $hard_limit ]] && grep -qs '^oom [1-9]' "$cgroup/memory.events" &&
      detail="stopped because it went over its memory limit of $hard_limit. Ask for more memory"
  fi
  finish "$outcome" "$code" "$detail"
}

probe() {
  read_settings
  choose_user
  open_sandbox || { echo "$problem"; exit 1; }
  # shellcheck disable=SC2016 # For the shell inside.
  local hidden='[[ ! -e $1 && -w $2 ]]' protected='grep -qE "^(\S+ ){4}/ ro" /proc/self/mountinfo'
  ((EUID)) || protected=true
  (confined "${as_user[@]}" "$BASH" --norc -c \
    "$hidden && $protected || { echo its mounts did not take effect; exit 1; }" weft "$0" "$scratch")
}

sweep() {
  local started=()
  [[ -e settings && -e environment ]] && read_settings
  [[ -L sandbox ]] && find_sandbox
  [[ -e started ]] && mapfile -d '' -t started <started
  # Trust the session's id only while its leader is provably the job's main process, since ids are reused.
  if ((${#started[@]} == 2)) && identify "${started[1]%% *}" && [[ $identity == "${started[1]}" ]]; then
    session=${identity%% *}
  fi
  kill_members
  finish LOST - "the job's supervisor was killed or the host restarted, and no exit code was recorded"
}

identify $$
readonly own_session=$its_session
case $1 in
  run) run ;;
  sweep) sweep ;;
  probe) probe ;;
  trim) trim "$(stat -c %s output.log)" ;;
esac
