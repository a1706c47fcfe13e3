# shellcheck shell=bash disable=SC2034,SC2154 # Its variables are shared with supervise.sh.
# Finds the processes of a job, and signals, stops and kills them.

# Sets `identity` to the pid, start time and boot id, which stay unique when a pid is reused, and sets `its_session`.
identify() {
  local stat fields
  identity=''
  { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
  read -ra fields <<<"${stat##*) }"
  identity="$1 ${fields[19]} $boot"
  its_session=${fields[3]}
}

# Adds patterns that match the /proc/PID/stat of a live process with this pid, parent and session. A zombie counts as
# dead, unless it still has other threads.
match_live() {
  patterns+=(-e "^($1) \(.*\) [^ZX] ($2) [0-9]+ $3 ")
  patterns+=(-e "^($1) \(.*\) Z ($2) [0-9]+ $3 (-?[0-9]+ ){13}([2-9]|[0-9]{2,}) ")
}

# Sets `members` to the job's live processes, and fails if there is none. A process is a member if it is in the job's
# session, has the job's marker (torchrun's workers leave the session), is an orphan that this script or the sandbox has
# adopted, or was a member last time or is the child of one. The last rule is needed because a dying process loses its
# environment before it releases its GPU. With a sandbox, `job` is the process that waits outside, and is not a member.
find_members() {
  local file files pid patterns=(-e "^$marker\$") known="${members[*]:-}" any='[0-9]+'
  [[ $session ]] && match_live "$any" "$any" "$session"
  [[ $known ]] && match_live "${known// /|}" "$any" "$any"
  match_live "$any" "$$${init:+|$init}${job:+|$job}${known:+|${known// /|}}" "$any"
  members=()
  files=$(grep -lszE "${patterns[@]}" /proc/[0-9]*/{environ,stat})
  for file in $files; do
    file=${file%/*}
    pid=${file#/proc/}
    # Leave out this script's own helpers, which are also its children.
    identify "$pid" && ((its_session != own_session)) && members[pid]=$pid
  done
  if [[ $job && ! $init ]] && kill -0 "$job" 2>/dev/null; then
    members[job]=$job
  fi
  ((${#members[@]}))
}

# Killing a sandbox's first process kills everything in the sandbox at once, however fast it forks.
kill_members() {
  [[ $init ]] && find_sandbox && kill -KILL "$init"
  while find_members; do
    kill -KILL "${members[@]}" 2>/dev/null
    sleep "$POLL_SECONDS"
  done
}

# Stops the job with the given outcome. A job that has already exited by itself keeps its own outcome.
stop_job() {
  [[ ! $outcome ]] && kill -0 "$job" 2>/dev/null || return 0
  outcome=$1
  read_clock
  local deadline=$((now + grace_millis)) started=''
  # Wait for the `started` record: until it has written that, the job still ignores the signals that this script
  # ignores.
  until read -r -d '' started <"$folder/started"; { [[ $started ]] && find_members; } || ! kill -0 "$job" 2>/dev/null; do
    sleep "$POLL_SECONDS"
    read_clock
    ((now < deadline)) || break
  done
  # A host that is short of memory cannot wait for the grace period.
  [[ ! -L $folder/memory ]] && find_members && kill -TERM "${members[@]}" 2>/dev/null
  while [[ ! -L $folder/memory ]] && find_members && read_clock && ((now < deadline)); do
    sleep "$POLL_SECONDS"
  done
  kill_members
}

stop_if_asked() {
  if [[ -L $folder/stop ]]; then
    stop_job "$(readlink "$folder/stop")"
  fi
}

# Only processes that catch the signal get it. It would kill the others, such as torchrun or a shell.
signal_if_asked() {
  local number pid status caught=$'\nSigCgt:\t([0-9a-f]+)'
  [[ -L $folder/signal ]] || return 0
  number=$(kill -l "$(readlink "$folder/signal")")
  rm -f "$folder/signal"
  [[ $number =~ ^[1-9][0-9]*$ ]] && find_members || return 0
  for pid in "${members[@]}"; do
    # Read the file in one piece. The kernel regenerates it after each seek, so reading by lines can skip the start of a
    # line.
    status=$(<"/proc/$pid/status")
    if [[ $status =~ $caught ]] && ((16#${BASH_REMATCH[1]} >> (number - 1) & 1)); then
      kill -n "$number" "$pid"
    fi
  done 2>/dev/null
}
