# shellcheck shell=bash disable=SC2034,SC2154,SC2016 # Its variables are shared with supervise.sh and enter.sh.
# Makes a job's namespaces, and runs commands in them.

readonly SANDBOX_TRIES=3

# A job that runs as root keeps control of files and its own processes, but cannot mount, create a device or trace the
# first process.
readonly ROOT_CAPABILITIES=-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setfcap,+audit_write,+net_bind_service,+net_raw,+ipc_lock,+sys_nice,+sys_resource,+sys_chroot

# A script that stays outside the pid namespace, starts a command inside it and passes on the exit code. It reads the
# command from a pipe, because as arguments the job's variables would show in the process list for as long as it runs.
readonly WAITER='trap : HUP INT QUIT TERM; mapfile -d "" -t words <&6; exec 6<&- 7>&2 2>/dev/null
"${words[@]}" 2>&7 7>&-; exit'

# Turns the executor's list of mounts into an fstab, leaving out those whose files have been deleted since.
list_mounts() {
  local source target type options field
  while IFS= read -r -d '' source && IFS= read -r -d '' target && read -r -d '' type && read -r -d '' options; do
    [[ $source != /* ]] || [[ -e $source && -e $target ]] || continue
    for field in "$source" "$target"; do
      field=${field//\\/\\134} field=${field// /\\040} field=${field//$'\t'/\\011}
      printf '%s ' "${field//$'\n'/\\012}"
    done
    echo "$type $options"
  done <mounts >fstab
}

# Makes all mounts and then execs its arguments. A file that was deleted just now needs no hiding, so that error is
# ignored. It runs in a separate shell, and cannot use this script's other functions or variables.
mount_all() {
  local errors
  errors=$(mount -n -c -a -T fstab 2>&1) ||
    [[ $(echo "$errors" | grep -cvE 'does not exist\.?$|^ +dmesg') == 0 ]] || { echo "$errors"; exit 1; }
  # The first process keeps this user namespace open, so that RunningSandboxes can enter it to mount more.
  [[ ! -e /proc/self/ns/user ]] || exec 5</proc/self/ns/user
  cd / && exec "$@" 8</proc
}

# The first process of the pid namespace, whose end kills all the others. It prints its pid as the host sees it, and
# then lets the kernel reap orphans until the supervisor exits and so closes its input. It runs in a separate shell.
be_init() {
  local pid most file
  read -r pid _ </proc/self/fd/8/self/stat || exit 1
  exec 8<&-
  # Start each sandbox at a different pid, or files such as /tmp/data.$$ would clash between jobs.
  read -r most </proc/sys/kernel/pid_max
  { echo $((pid * 1009 % (most - 1) + 1)) >/proc/sys/kernel/ns_last_pid; } 2>/dev/null
  for file in "$@"; do
    [[ ! -e $file ]] || mount -n -o bind,ro "$file" "$file" || exit 1
  done
  echo "ready $pid"
  trap '' CHLD
  exec cat >/dev/null 2>&1
}

# Root needs no user namespace. Any other user makes the mounts as root of a first user namespace, and then returns to
# their own uid in a second one, in which the kernel locks those mounts.
make_namespaces() {
  local outer=() inner=() read_only=()
  if ((EUID)); then
    outer=(--user --map-root-user)
    inner=(--user "--map-user=$EUID" "--map-group=$(id -g)" --keep-caps)
  elif ((${uid:-0} == 0)); then
    read_only=(/proc/sys /proc/sysrq-trigger)
  fi
  exec unshare "${outer[@]}" --mount --propagation "$propagation" -- \
    "$BASH" --norc -c "$(declare -f mount_all); mount_all \"\$@\"" weft \
    unshare "${inner[@]}" --mount --propagation unchanged --pid --ipc --fork --kill-child --mount-proc -- \
    "$BASH" --norc -c "$(declare -f be_init); be_init \"\$@\"" weft "${read_only[@]}"
}

# Sets `init`, or fails and sets `problem`. It tries several times, since a file may change while it is being mounted.
open_sandbox() {
  local try line
  # CUDA would create this device on first use, but cannot do so inside the sandbox.
  [[ -e /dev/nvidiactl && ! -e /dev/nvidia-uvm ]] && nvidia-modprobe -u -c 0
  exec 9<> <(:)
  for ((try = 0; try < SANDBOX_TRIES; try++)); do
    problem=''
    list_mounts || problem='its mounts could not be written down'
    [[ $problem ]] && return 1
    while read -r line; do
      [[ $line =~ ^ready\ ([0-9]+)$ ]] && init=${BASH_REMATCH[1]} && break
      problem=${problem:-$line}
    done < <(exec </dev/fd/9 9<&- 2>&1 && make_namespaces)
    [[ $init ]] && identify "$init" && ln -sT "$identity" sandbox && return
  done
  return 1
}

# Sets `init` if the attempt's sandbox is still there.
find_sandbox() {
  local recorded
  recorded=$(readlink sandbox) && identify "${recorded%% *}" && [[ $identity == "$recorded" ]] && init=${recorded%% *}
}

close_sandbox() {
  [[ $init ]] && find_sandbox && kill -KILL "$init"
  [[ ! -d $folder/view ]] || rm -rf "$folder"/{view,mounts,fstab}
} 2>/dev/null

# Replaces this shell with a command that runs on the job's cores, in its cgroup and in its sandbox.
confined() {
  local user_namespace=()
  [[ $cgroup && -d $cgroup ]] && echo "$BASHPID" >>"$cgroup/cgroup.procs"
  # If the kernel has to kill for memory, it should choose a job before Weft or the machine's own services.
  { echo 500 >/proc/self/oom_score_adj; } 2>/dev/null
  [[ $propagation ]] || exec taskset -c "$cpus" "$@"
  ((EUID)) && user_namespace=(--user --preserve-credentials)
  exec 9<&- 6< <(printf '%s\0' "$@")
  exec taskset -c "$cpus" nsenter --target "$init" "${user_namespace[@]}" --mount --pid --ipc --no-fork -- \
    "$BASH" --norc -c "$WAITER" weft
}

# Adds limits to `as_user`, so that no setuid program can regain the dropped privileges.
drop_privileges() {
  local limits=(--no-new-privs)
  if ((EUID == 0)); then
    ((${uid:-0})) && limits+=(--bounding-set -all) || limits+=(--bounding-set "$ROOT_CAPABILITIES")
    limits+=(--inh-caps -all)
  fi
  as_user=(setpriv "${limits[@]}" "${as_user[@]:1}")
}
