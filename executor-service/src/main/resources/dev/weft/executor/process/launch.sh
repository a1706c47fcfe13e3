# shellcheck shell=bash disable=SC2034,SC2154 # Its variables are shared with supervise.sh.
# Checks that a job can start, and starts it as its user.

readonly NO_GROUP=65534

# Reads the job's description as NUL-separated fields, so that none of it is ever parsed as shell code.
read_settings() {
  mapfile -d '' -t settings <settings || exit 1
  readonly workdir=${settings[0]} scratch=${settings[1]} checkpoints=${settings[2]}
  limit_seconds=${settings[3]}
  readonly grace_millis=${settings[4]} reset_signals=${settings[5]} cpus=${settings[6]}
  readonly uid=${settings[7]} gids=${settings[8]} secret_count=${settings[9]}
  # `propagation` is empty for a job without a sandbox. Attempts that an earlier release started have none of these
  # four. `hard_limit` is the share in words, if it is a limit.
  readonly propagation=${settings[10]:-} cgroup=${settings[11]:-} memory_share=${settings[12]:-}
  readonly hard_limit=${settings[13]:-}
  mapfile -d '' -t environment <environment || exit 1
}

# Fails the launch. Takes the exit code or "-", the blame and the detail.
refuse() {
  printf 'weft: %s\n' "$3" >>"$folder/output.log"
  finish LAUNCH_FAILED "$1" "$3" "$2"
}

# Checks the folders and the command before the launch, because afterwards a missing command looks like the job's own
# `exit 127`. Prints the workdir's full path, or fails and prints the arguments for `refuse`. It runs in a separate
# shell as the job's user, so it cannot use this script's other functions or variables.
inspect() {
  local scratch=$1 checkpoints=$2 workdir=$3 path=$4 name=$5 program=$5 first_line='' shebang=$'^#![ \t]*([^ \t]+)' own
  for own in "$scratch" "$checkpoints"; do
    [[ -w $own ]] || {
      echo "- JOB uid $UID cannot write to $own; it must be able to enter every folder above," \
        "or the host needs --set scratch=DIR and --checkpoints DIR"
      exit 1
    }
  done
  { cd "$scratch" && cd -- "$workdir"; } 2>/dev/null ||
    { echo "127 JOB the workdir \"$workdir\" does not exist or cannot be entered"; exit 1; }
  [[ $name == */* ]] || program=$(PATH=$path type -P -- "$name")
  if [[ ! -e $program && -f $name ]]; then
    echo "127 JOB_FOR_GOOD the command \"$name\" was not found in PATH; for the file of that name, write ./$name"
    exit 1
  fi
  [[ -e $program ]] || { echo "127 JOB_FOR_GOOD the command \"$name\" was not found"; exit 1; }
  [[ -f $program && -x $program ]] || { echo "126 JOB_FOR_GOOD the command \"$name\" is not an executable file"; exit 1; }
  [[ -r $program ]] && read -r -n 256 first_line <"$program"
  if [[ $first_line =~ $shebang && ! -x ${BASH_REMATCH[1]} ]]; then
    echo "127 JOB_FOR_GOOD the command \"$name\" needs the interpreter \"${BASH_REMATCH[1]//$'\r'/\\r}\", which was not found"
    exit 1
  fi
  echo "$PWD"
}

# Sets `start_in`, or refuses the job.
check() {
  local variable path='' code blame detail
  for variable in "${environment[@]}" "${secrets[@]}"; do
    [[ $variable == PATH=* ]] && path=${variable#PATH=}
  done
  start_in=$(confined "${as_user[@]}" bash -c "$(declare -f inspect); inspect \"\$@\"" inspect \
    "$scratch" "$checkpoints" "$workdir" "$path" "${command[0]}" 2>&1) && return
  read -r code blame detail <<<"$start_in"
  [[ $blame == JOB* ]] || refuse - HOST "the job could not be given its cores or its user: $start_in"
  refuse "$code" "$blame" "$detail"
}

# Sets `as_user`. The job's variables apply only after the change of user, so they cannot affect a program that runs as
# root.
choose_user() {
  local name gid home groups
  as_user=()
  if [[ $uid ]]; then
    IFS=: read -r name _ _ gid _ home _ < <(getent passwd "$uid")
    groups=${gids:-${gid:-$NO_GROUP}}
    as_user=(setpriv --reuid "$uid" --regid "${groups%%,*}" --groups "$groups")
    [[ $propagation ]] || as_user+=(--inh-caps -all)
    environment=("HOME=${home:-$scratch}" "USER=${name:-$uid}" "LOGNAME=${name:-$uid}" "${environment[@]}")
  fi
  [[ ! $propagation ]] || drop_privileges
}

# An earlier attempt may have saved as another user.
hand_over_checkpoints() {
  [[ ! $uid || $(stat -c %u "$checkpoints") == "$uid" ]] || chown -hR "$uid" "$checkpoints"
}

# memory.low protects the job's share from reclaim, and is not a limit. If the cgroup cannot be made, the job runs
# without one.
make_cgroup() {
  [[ $cgroup ]] && mkdir -p "$cgroup" || return 0
  echo "$memory_share" >"$cgroup/memory.low"
  echo 1 >"$cgroup/memory.oom.group"
  [[ $hard_limit ]] || return 0
  echo "$memory_share" >"$cgroup/memory.max"
  # The kernel would otherwise swap the job out at its limit, and not stop it.
  echo 0 >"$cgroup/memory.swap.max"
}

launch() {
  local index expand=()
  # env would take a command such as ./lr=0.1/train for a variable, so such a command is started through nice.
  [[ ${command[0]} == *=* ]] && command=("$(type -P nice)" -n 0 -- "${command[@]}")
  exec 4> >(exec 9<&- && copy_output)
  pump=$!
  # The job's user must own the pipe to be able to open /dev/stdout.
  [[ $uid ]] && chown "$uid" /dev/fd/4
  read_clock
  (
    trap - HUP INT QUIT TERM
    identify "$BASHPID" && printf '%s\0' "$now" "$identity" 1<>"$folder/started"
    # env expands these itself, so no secret is ever on a command line.
    for index in "${!secrets[@]}"; do
      export "S$index=${secrets[index]}"
      expand+=("\${S$index}")
    done
    confined setsid "${as_user[@]}" env ${reset_signals:+"$reset_signals"} -C "$start_in" \
      -S "-i -- ${expand[*]}" "PWD=$start_in" "${environment[@]}" "${command[@]}"
  ) </dev/null >&4 2>&1 4>&- &
  job=$!
  [[ $init ]] || session=$job
  exec 4>&-
}
