# shellcheck shell=bash disable=SC2034,SC2154 # Its variables are shared with batch.sh and srun.sh.

relay=(env -i "PATH=$PATH" perl "$spool/relay" "$spool" "$WEFT_JOB_ID.$WEFT_ATTEMPT")

warn() {
  printf '%s: %s\n' "$program" "$1" >&2
}

fail() {
  warn "error: $1"
  exit 1
}

join() {
  local IFS=,
  printf %s "$*"
}

# Slurm's spelling of a number that holds for several nodes, such as 8(x2).
repeated() {
  if (($2 > 1)); then printf '%s(x%s)' "$1" "$2"; else printf %s "$1"; fi
}

# Takes the tasks and the nodes. The first nodes get a task more if they do not divide.
tasks_per_node() {
  (($1 % $2 == 0)) || printf %s, "$(repeated $(($1 / $2 + 1)) $(($1 % $2)))"
  repeated $(($1 / $2)) $(($2 - $1 % $2))
}

# Sets `variables` to those that this process was started with. It leaves out Weft's defaults for torchrun's layout,
# with which a torchrun that the script starts on one host would wait for the other hosts.
original_environment() {
  local pair
  variables=()
  while IFS= read -r -d '' pair; do
    [[ $pair =~ ^(SBATCH_PAYLOAD_[0-9]+|NODE_RANK|PET_(NNODES|NODE_RANK|NPROC_PER_NODE))= && $program == sbatch ]] ||
      variables+=("$pair")
  done <"/proc/$$/environ"
}

# Prints what task.sh reads. Takes the folder, the positions of the task's GPUs or "all", and more variables.
task_request() {
  printf '%s\0' "$weft_start" "$spool" "$1" "$2" "${#command[@]}" "${command[@]}" "${variables[@]}" "${@:3}"
}

# Starts a command as a process group of its own, and sets `started`.
start_group() {
  set -m
  "$@" <&0 &
  started=$!
  set +m
}

# Sets `code` to a child's exit code. It polls, because bash can lose a child whose end comes with a trapped signal during
# `wait`, and then waits for ever. Reading a pipe that nothing writes to sleeps without starting a process.
await() {
  while kill -0 "$1"; do read -r -t 0.1; done <> <(:)
  wait "$1"
  code=$?
} 2>/dev/null

# Sets `path` from one of Slurm's filename patterns. Also takes the step, the node's name and rank, and the task.
file_name() {
  local rest=$1 value symbol='^([^%]*)%([0-9]{0,2})(.)(.*)$'
  path=''
  [[ $rest != *\\* ]] || { path=${rest//\\/} && return; }
  while [[ $rest =~ $symbol ]]; do
    case ${BASH_REMATCH[3]} in
      %) value=% ;;
      A) value=$array_id ;;
      a) value=$array_index ;;
      j) value=$WEFT_JOB_ID ;;
      J) value=$WEFT_JOB_ID.$2 && value=${value%.batch} ;;
      s) value=$2 ;;
      N) value=$3 ;;
      n) value=$4 ;;
      t) value=$5 ;;
      u) value=${USER:-$UID} ;;
      x) value=$job_name ;;
      *) value=%${BASH_REMATCH[2]}${BASH_REMATCH[3]} ;;
    esac
    [[ ${BASH_REMATCH[3]} != [ant] ]] || printf -v value "%0${BASH_REMATCH[2]}d" "$value"
    path+=${BASH_REMATCH[1]}$value rest=${BASH_REMATCH[4]}
  done
  path+=$rest
}
