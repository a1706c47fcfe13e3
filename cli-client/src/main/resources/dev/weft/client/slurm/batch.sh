# shellcheck shell=bash disable=SC2154 # BatchPayload puts `settings` and `files` before this.
# The command of a batch job, on each of its hosts. The first host runs the script, and the others run its tasks.
# The script's variables are built from this process's original environment, so no variable that is set here reaches it.

SECONDS=0
users_path=$PATH
PATH=/usr/bin:/bin:$PATH

# The folder of the checkpoint request is this attempt's alone, and is deleted with it. /tmp is shared with other jobs.
spool=${WEFT_CHECKPOINT_REQUEST%/*}/slurm
mkdir -m 700 "$spool" "$spool/bin" "$spool/steps" || exit 1
for ((i = 0; i < ${#files[@]}; i += 2)); do
  (umask 077 && printf %s "${files[i + 1]}" >"$spool/${files[i]}") && chmod 700 "$spool/${files[i]}" || exit 1
done
# shellcheck source=cli-client/src/main/resources/dev/weft/client/slurm/common.sh
source "$spool/common"
eval "$settings"
program=sbatch
[[ -x $spool/task ]] || fail "programs cannot be run in $spool"

# In a container only this process gets a checkpoint's signal, and passes it to the script. Otherwise Weft sends it to
# each process that has a handler, and the file tells srun not to send it again.
script=''
if [[ $checkpoint_signal && $checkpoint_signal != TERM ]]; then
  [[ $in_container ]] || : >"$spool/direct.$checkpoint_signal"
  trap '[[ ! $in_container || ! $script ]] || kill -s "$checkpoint_signal" "$script" 2>/dev/null' "$checkpoint_signal"
fi

# What task.sh needs to know of this host.
weft_start=$PWD
IFS=, read -ra weft_gpus <<<"$CUDA_VISIBLE_DEVICES"
weft_own=()
for name in "${!WEFT_@}" NVIDIA_VISIBLE_DEVICES; do
  weft_own+=("$name=${!name}")
done
declare -p weft_start weft_gpus weft_own WEFT_HOST >"$spool/host"

((WEFT_HOST_COUNT == node_count && WEFT_GPU_COUNT == node_gpus)) ||
  fail "the script asks for $node_count nodes with $node_gpus GPUs each, and got $WEFT_HOST_COUNT hosts, with $WEFT_GPU_COUNT on $WEFT_HOST"

original_environment
nodes=("$PET_MASTER_ADDR") addresses=('') ports=('')
if ((node_count > 1)); then
  "${relay[@]}" check 2>/dev/null || fail "a script on several hosts needs perl 5.20 or later on each, and $WEFT_HOST has none"
  ((WEFT_HOST_RANK == 0)) ||
    exec "${relay[@]}" serve "$PET_MASTER_ADDR" "$PET_MASTER_PORT" "$WEFT_HOST_RANK" 3< <(printf '%s\0' "${variables[@]}")
  exec 3< <(exec "${relay[@]}" gather "$PET_MASTER_ADDR" "$PET_MASTER_PORT" "$node_count")
  # The other hosts end when this process does.
  holder=$!
  trap 'kill -KILL "$holder" 2>/dev/null' EXIT
  for ((i = 1; i < node_count; i++)); do
    read -r -u 3 'addresses[i]' 'ports[i]' || exit 1
    # Scripts connect to a node by its name, and a host's name in Weft need not resolve. Pretend hosts all have one
    # address, so each is given another address of the loopback network.
    nodes[i]=${addresses[i]}
    [[ ${nodes[i]} != 127.0.0.1 ]] || nodes[i]=127.0.$(((i + 1) / 256)).$(((i + 1) % 256))
  done
  exec 3<&-
fi

# Scripts compute ports and seeds from the id, so it must be a number, and one that fits 31 bits.
array_id=${WEFT_ARRAY_ID:-$WEFT_JOB_ID}
read -r number _ < <(printf %s "$array_id" | cksum)
number=$((100000000 + number % 2000000000))
job_number=$((number + ${WEFT_ARRAY_INDEX:-0}))
array_index=4294967294
node_cpus=${node_cpus:-$WEFT_CPU_COUNT}
[[ -x $submit_folder ]] || submit_folder=$PWD

variables+=("PATH=$spool/bin:$users_path" "${slurm_variables[@]}" "SLURM_SUBMIT_DIR=$submit_folder"
  "SLURM_JOB_ID=$job_number" "SLURM_JOBID=$job_number" "SLURM_JOB_UID=$UID" "SLURM_JOB_USER=${USER:-$UID}"
  "SLURM_JOB_NODELIST=$(join "${nodes[@]}")" "SLURM_NODELIST=$(join "${nodes[@]}")" "SLURMD_NODENAME=${nodes[0]}"
  "SLURM_CPUS_ON_NODE=$node_cpus" "SLURM_JOB_CPUS_PER_NODE=$(repeated "$node_cpus" "$node_count")"
  "SLURM_TASKS_PER_NODE=$(tasks_per_node "$task_count" "$node_count")"
  SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NODEID=0 SLURM_GTIDS=0)
[[ -z ${WEFT_QUEUE-} ]] || variables+=("SLURM_JOB_PARTITION=$WEFT_QUEUE")
((node_gpus == 0)) || variables+=("SLURM_JOB_GPUS=$(seq -s , 0 $((node_gpus - 1)))")
((WEFT_ATTEMPT == 1)) || variables+=("SLURM_RESTART_COUNT=$((WEFT_ATTEMPT - 1))")
if [[ ${WEFT_ARRAY_ID:-} ]]; then
  # Each range is its first index, its count and its step.
  position=$WEFT_ARRAY_INDEX
  for ((i = 0; position >= array_ranges[i + 1]; i += 3)); do
    position=$((position - array_ranges[i + 1]))
  done
  array_index=$((array_ranges[i] + position * array_ranges[i + 2]))
  variables+=("SLURM_ARRAY_JOB_ID=$number" "SLURM_ARRAY_TASK_ID=$array_index")
fi
batch_pid=$$ step_cpus=${step_cpus:-$node_cpus}
declare -p batch_pid step_cpus nodes addresses ports node_gpus job_name array_id array_index >"$spool/job"

if [[ $folder ]] && ! cd -- "$folder" 2>/dev/null; then
  [[ $folder_is_default ]] || fail "cannot enter $folder"
  warn "$WEFT_HOST has no $folder, so the script runs in an empty folder. To send yours, submit with --upload ."
fi

# Takes a pattern, and sets `path` to an empty file of that name, or to one to append to.
make_file() {
  file_name "$1" batch "${nodes[0]}" 0 0
  [[ $path != */* || -d ${path%/*}/ ]] || mkdir -p -- "${path%/*}"
  if [[ $append ]]; then true >>"$path"; else true >"$path"; fi
}

# The script writes straight to its files, and tail copies them to the job's log until `sentinel` ends.
sentinel='' mirrors=()
mirror() {
  [[ -f $1 && ! $1 -ef /dev/stdout ]] || return 0
  if [[ ! $sentinel ]]; then
    (trap '' TERM && exec sleep infinity) &
    sentinel=$!
  fi
  local from=$(($(stat -Lc %s -- "$1") + 1))
  (trap '' TERM && exec tail -f -s 0.1 --pid="$sentinel" -c "+$from" -- "$1") 2>/dev/null &
  mirrors+=($!)
}

# As in Slurm, the job fails at once. A script that could not write here would otherwise fail only when it saves its results.
remedy='Add --upload . to run in a copy of your folder, or ask an admin for a token with your uid'

# Output that the script discards is still kept in the log.
exec 4>&1 5>&1
if ! make_file "$output" 2>/dev/null; then
  fail "cannot write the output file $path in $PWD as uid $UID. $remedy"
elif [[ $path != /dev/null ]]; then
  exec 4>>"$path" 5>&4
  mirror "$path"
fi
if [[ $error ]]; then
  make_file "$error" 2>/dev/null || fail "cannot write the error file $path in $PWD as uid $UID. $remedy"
  if [[ $path == /dev/null ]]; then
    exec 5>&1
  elif [[ ! $path -ef /dev/fd/4 ]]; then
    exec 5>>"$path"
    mirror "$path"
  fi
fi
file_name "$input" batch "${nodes[0]}" 0 0
[[ -r $path ]] || fail "cannot read the input file $path"

# Weft signals every process of a job that it stops, so this passes nothing on, and only outlives the script.
trap ': >"$spool/stopping"' TERM
command=("$spool/script" "$@")
start_group "$spool/task" 3 3< <(task_request "$PWD" all) <"$path" >&4 2>&5 4>&- 5>&-
script=$started

if [[ $signal ]]; then
  # The time limit ran while the other hosts joined. A second at least is left, so that the script can set its trap.
  delay=$((signal_after - SECONDS))
  (
    sleep $((delay > 1 ? delay : 1))
    if [[ $signal_to_script ]]; then
      kill -s "$signal" "$script"
    else
      for step in "$spool"/steps/*; do kill -s "$signal" "${step##*/}"; done
    fi
  ) 2>/dev/null &
fi

await "$script"
if [[ -e $spool/stopping ]]; then
  # Tasks keep their grace period, although the script has already ended.
  for step in "$spool"/steps/*; do
    while [[ -e $step ]] && kill -0 "${step##*/}" 2>/dev/null; do sleep 0.1; done
  done
fi
if [[ $sentinel ]]; then
  kill -KILL "$sentinel"
  wait "$sentinel" "${mirrors[@]}"
fi 2>/dev/null
exit "$code"
