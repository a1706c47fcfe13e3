#!/bin/bash -p
# shellcheck disable=SC1091,SC2154 # batch.sh writes the files `host` and `job`.
# Runs a step: a command as tasks on the job's hosts. While it runs, steps/PID lists its nodes, and the cores and GPUs that it holds.

spool=${0%/*}/..
spool=$(cd -- "$spool" && pwd) PATH=/usr/bin:/bin:$PATH program=srun
# shellcheck source=cli-client/src/main/resources/dev/weft/client/slurm/common.sh
source "$spool/common"
[[ -e $spool/job ]] || fail "a step can be started only on the job's first host"
source "$spool/host"
source "$spool/job"
original_environment

nodes_asked='' tasks='' per_node='' wanted='' folder=$PWD output='' error='' label='' unbuffered='' kill_on_bad='' overlap=''
exact='' cpus_per_task=${SLURM_CPUS_PER_TASK:-1}
gpus='' gpus_per_node='' gpus_per_task=${SLURM_GPUS_PER_TASK:-} bind=yes
[[ ${SLURM_GPU_BIND:-} != none ]] || bind=''

# Takes the variable to set.
set_count() {
  [[ $value =~ ^(0|[1-9][0-9]{0,5})$ ]] || fail "$option must be a whole number, and is \"$value\""
  printf -v "$1" %s "$value"
}

take_option() {
  case $option in
    -N | --nodes) value=${value%-*} && set_count nodes_asked ;;
    -n | --ntasks) set_count tasks ;;
    --ntasks-per-node | --tasks-per-node) set_count per_node ;;
    -w | --nodelist) wanted=$value ;;
    -D | --chdir) [[ $value == /* ]] && folder=$value || folder=$PWD/$value ;;
    -o | --output) output=$value ;;
    -e | --error) error=$value ;;
    -l | --label) label=yes ;;
    -u | --unbuffered) unbuffered=yes ;;
    -K | --kill-on-bad-exit) [[ $value == 0 ]] || kill_on_bad=yes ;;
    -c | --cpus-per-task) set_count cpus_per_task && variables+=("SLURM_CPUS_PER_TASK=$value") ;;
    -J | --job-name) variables+=("SLURM_JOB_NAME=$value") ;;
    -G | --gpus) value=${value##*:} && set_count gpus ;;
    --gpus-per-task) value=${value##*:} && set_count gpus_per_task ;;
    --gpus-per-node) value=${value##*:} && set_count gpus_per_node ;;
    --gres)
      [[ $value =~ ^(none|gpu(:[^,]*)?)$ ]] || fail "--gres can name only GPUs"
      case $value in none) value=0 ;; *:*) value=${value##*:} ;; *) value=1 ;; esac
      set_count gpus_per_node
      ;;
    --gpu-bind)
      [[ $value =~ ^(verbose,)?(none|closest)$ ]] || fail "--gpu-bind can be only none or closest; use --gpus-per-task"
      [[ $value != *none ]] || bind=''
      ;;
    --overlap) overlap=yes ;;
    --export)
      [[ $value =~ ^ALL(,[^=,]+=[^,]*)*$ ]] || fail "--export can be only ALL, and NAME=VALUE after it"
      IFS=, read -ra pairs <<<"$value"
      variables+=("${pairs[@]:1}")
      ;;
    --mpi) [[ $value == none ]] || fail "Weft does not launch MPI ranks, so --mpi can be only none" ;;
    -m | --distribution) [[ $value == block* ]] || fail "--distribution can be only block" ;;
    --exclusive | --exact) exact=yes ;;
    --jobid | -Q | --quiet | -v | --verbose) ;;
    --cpu[-_]bind | --mem* | --cpus-per-gpu | --hint | --threads-per-core | --accel-bind | -W | --wait | -O | --overcommit | \
      -s | --oversubscribe | -p | --partition | -A | --account) warn "$option is ignored" ;;
    *) fail "Weft's srun has no option $option" ;;
  esac
}

while [[ ${1:-} == -* ]]; do
  word=$1 value=''
  shift
  case $word in
    --) break ;;
    --*=*) option=${word%%=*} value=${word#*=} ;;
    --label | --unbuffered | --kill-on-bad-exit | --overlap | --exclusive | --exact | --quiet | --verbose | --overcommit | \
      --oversubscribe | -[luQvOs]) option=$word ;;
    -[luQvOs]?*) option=${word:0:2} && set -- "-${word:2}" "$@" ;;
    -K* | -[!-]?*) option=${word:0:2} value=${word:2} ;;
    *) option=$word value=${1:-} && shift ;;
  esac
  take_option
done
(($#)) || fail "give a command to run"
command=("$@")

candidates=("${!nodes[@]}")
if [[ $wanted ]]; then
  candidates=()
  for name in ${wanted//,/ }; do
    for ((node = 0; node < ${#nodes[@]}; node++)); do
      [[ ${nodes[node]} != "$name" ]] || break
    done
    ((node < ${#nodes[@]})) || fail "$name is not one of this job's nodes: $(join "${nodes[@]}")"
    candidates[node]=$node
  done
fi
step_nodes=${nodes_asked:-${#candidates[@]}}
((step_nodes <= ${#candidates[@]})) || fail "the step asks for $step_nodes nodes, and has ${#candidates[@]} to choose from"
[[ $tasks || ! $per_node ]] || tasks=$((step_nodes * per_node))
tasks=${tasks:-${SLURM_NTASKS:-$step_nodes}}
((tasks > 0 && step_nodes > 0)) || fail "a step needs a node and a task"
((step_nodes <= tasks)) || step_nodes=$tasks
most_tasks=$(((tasks + step_nodes - 1) / step_nodes))
((most_tasks <= ${per_node:-most_tasks})) || fail "$tasks tasks do not fit on $step_nodes nodes with $per_node each"

# The GPUs that the step holds on each node. A step that names none sees them all, and holds none.
need=$gpus_per_node
if [[ $gpus && ! $need ]]; then
  ((gpus % step_nodes == 0)) || fail "$gpus GPUs do not divide among $step_nodes nodes"
  need=$((gpus / step_nodes))
fi
[[ $need || ! $gpus_per_task ]] || need=$((gpus_per_task * most_tasks))
((${need:-0} <= node_gpus)) || fail "the step asks for $need GPUs on a node, and the job has $node_gpus"
((${gpus_per_task:-0} * most_tasks <= ${need:-0})) || gpus_per_task=''

# Likewise its cores, which are only counted. A step that wants more than the job has takes them all.
cores=0
[[ ! $exact || $overlap ]] || cores=$((most_tasks * cpus_per_task))
((cores <= step_cpus)) || cores=$step_cpus

# Sets `placed`, which maps each of the step's nodes to its GPUs. It prefers the nodes with the fewest steps, and fails
# if too few have cores and GPUs free.
place() {
  local other node its_cores held gpu free busy=() load=() taken=() level highest=0
  for other in "$spool"/steps/*; do
    kill -0 "${other##*/}" || continue
    while read -r node its_cores held; do
      ((busy[node] += its_cores))
      ((++load[node] > highest)) && highest=${load[node]}
      [[ $overlap ]] || for gpu in $held; do taken[node * node_gpus + gpu]=1; done
    done <"$other"
  done 2>/dev/null
  placed=()
  for ((level = 0; level <= highest; level++)); do
    for node in "${candidates[@]}"; do
      ((load[node] == level && busy[node] + cores <= step_cpus && ${#placed[@]} < step_nodes)) || continue
      free=()
      for ((gpu = 0; gpu < node_gpus && ${#free[@]} < ${need:-0}; gpu++)); do
        ((taken[node * node_gpus + gpu])) || free+=("$gpu")
      done
      ((${#free[@]} < ${need:-0})) || placed[node]=${free[*]}
    done
  done
  ((${#placed[@]} == step_nodes))
}

signal_tasks() {
  [[ -e $spool/direct.$1 ]] || kill -s "$1" -- "${pids[@]/#/-}" 2>/dev/null
}

# A signal must not end this process while it holds the lock.
interrupted='' pids=()
trap 'interrupted=yes' TERM INT HUP
trap 'signal_tasks USR1' USR1
trap 'signal_tasks USR2' USR2
trap 'rm -f "$spool/steps/$$" "$spool/input.$$"' EXIT
step='' tries=0
until [[ $step ]]; do
  [[ ! $interrupted ]] || exit 143
  if mkdir "$spool/lock" 2>/dev/null; then
    if place; then
      { read -r step <"$spool/next-step"; } 2>/dev/null || step=0
      echo $((step + 1)) >"$spool/next-step"
      for node in "${!placed[@]}"; do
        [[ $overlap ]] && echo "$node 0" || echo "$node $cores ${placed[node]}"
      done >"$spool/steps/$$"
    fi
    rmdir "$spool/lock"
  fi
  # A loop may leave hundreds of steps waiting, so those that have waited a while look less often.
  [[ $step ]] || if ((++tries < 20)); then sleep 0.1; else sleep "1.$((RANDOM % 10))"; fi
done

# Every task gets all of the input.
input=/dev/null max_input_mib=64
if [[ ! -c /dev/stdin ]]; then
  input=/dev/stdin
  if ((tasks > 1)) || [[ ${!placed[*]} != 0 ]]; then
    input=$spool/input.$$
    head -c $(((max_input_mib << 20) + 1)) >"$input" || fail "cannot store the step's input"
    (($(stat -c %s -- "$input") <= max_input_mib << 20)) ||
      fail "the step's input is over $max_input_mib MiB: have its tasks open the file themselves"
  fi
fi

declare -A emptied=()

# Passes on whole lines, so that those of two tasks do not mix.
# shellcheck disable=SC2317 # Called through eval.
copy_lines() {
  local line
  trap '' TERM INT HUP
  [[ $label ]] || LC_ALL=C exec grep -a --line-buffered ''
  while IFS= read -r line || [[ $line ]]; do
    printf '%*d: %s\n' "${#last_task}" "$task" "$line"
  done
}

# Takes the descriptor to connect, and the pattern of its file, if it has one.
connect() {
  if [[ $2 ]]; then
    file_name "$2" "$step" "${nodes[node]}" "$rank" "$task"
    [[ $path == /* ]] || path=$folder/$path
    [[ ${emptied[$path]:-} ]] || true >"$path" || abort "cannot write $path"
    emptied[$path]=yes
    eval "exec $1>>\"\$path\""
  fi
  # Standard error is not held back, since progress bars are drawn there.
  if [[ $label ]] || { ((tasks > 1 && $1 == 4)) && [[ ! $unbuffered ]]; }; then
    eval "exec $1> >(copy_lines >&$1 4>&- 5>&-)"
    copiers+=($!)
  fi
}

abort() {
  signal_tasks KILL
  fail "$1"
}

names=()
for node in "${!placed[@]}"; do names+=("${nodes[node]}"); done
layout=$(tasks_per_node "$tasks" "$step_nodes")
variables+=("SLURM_STEP_ID=$step" "SLURM_STEPID=$step" "SLURM_NTASKS=$tasks" "SLURM_NPROCS=$tasks" "SLURM_STEP_NUM_TASKS=$tasks"
  "SLURM_NNODES=$step_nodes" "SLURM_STEP_NUM_NODES=$step_nodes" "SLURM_STEP_NODELIST=$(join "${names[@]}")"
  "SLURM_TASKS_PER_NODE=$layout" "SLURM_STEP_TASKS_PER_NODE=$layout" "SLURM_LAUNCH_NODE_IPADDR=${nodes[0]}"
  "SLURM_SRUN_COMM_HOST=${nodes[0]}")
[[ ! $per_node ]] || variables+=("SLURM_NTASKS_PER_NODE=$per_node")
[[ ! $need ]] || variables+=("SLURM_GPUS_ON_NODE=$need")

task=0 rank=0 last_task=$((tasks - 1)) copiers=() places=()
for node in "${!placed[@]}"; do
  here=$((tasks / step_nodes + (rank < tasks % step_nodes)))
  siblings=$(seq -s , "$task" $((task + here - 1)))
  read -ra held <<<"${placed[node]}"
  starter=("$spool/task" 3)
  ((node == 0)) || starter=("${relay[@]}" run "${addresses[node]}" "${ports[node]}" "$batch_pid")
  for ((local_id = 0; local_id < here; local_id++, task++)); do
    visible=all
    [[ ! $need ]] || visible=${held[*]}
    [[ ! $gpus_per_task || ! $bind ]] || visible=${held[*]:local_id*gpus_per_task:gpus_per_task}
    exec 4>&1 5>&2
    connect 4 "$output"
    if [[ $output && ${error:-$output} == "$output" ]]; then exec 5>&4; else connect 5 "$error"; fi
    start_group "${starter[@]}" <"$input" >&4 2>&5 4>&- 5>&- 3< <(task_request "$folder" "$visible" "SLURM_PROCID=$task" \
      "SLURM_LOCALID=$local_id" "SLURM_NODEID=$rank" "SLURM_GTIDS=$siblings" "SLURMD_NODENAME=${nodes[node]}")
    pids+=("$started") places+=("${nodes[node]}")
  done
  rank=$((rank + 1))
done
exec 4>&- 5>&-

# When Weft stops the job it signals each task itself, and a second SIGTERM could cut short a task that is saving.
trap 'sleep 0.2; [[ -e $spool/stopping ]] || signal_tasks TERM' TERM
trap 'signal_tasks INT' INT
trap 'signal_tasks HUP' HUP
[[ ! $interrupted ]] || signal_tasks TERM

highest=0 running=("${pids[@]}")
while ((${#running[@]})); do
  for task in "${!running[@]}"; do
    # The last task is waited for. Until then, whichever ends first must be noticed.
    ((${#running[@]} > 1)) && kill -0 "${running[task]}" 2>/dev/null && continue
    await "${running[task]}"
    # What a task leaves behind ends with it, unless it is using the job's grace period.
    [[ -e $spool/stopping ]] || kill -KILL -- "-${running[task]}" 2>/dev/null
    unset 'running[task]'
    ((code)) || continue
    echo "srun: error: ${places[task]}: task $task: Exited with exit code $code" >&6
    ((code <= highest)) || highest=$code
    [[ ! $kill_on_bad || -e $spool/stopping ]] || signal_tasks KILL
  done
  ((${#running[@]} < 2)) || sleep 0.1
done 6>&2 2>/dev/null

# A daemon that a task started may keep its output open, so this wait has an end.
for ((tries = 0; tries < 250; tries++)); do
  alive=''
  for pid in "${copiers[@]}"; do kill -0 "$pid" 2>/dev/null && alive=yes; done
  [[ $alive ]] || break
  sleep 0.02
done
exit "$highest"
