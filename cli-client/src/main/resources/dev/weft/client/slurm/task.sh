#!/bin/bash -p
# shellcheck disable=SC1091,SC2154 # batch.sh writes the file `host`.
# Becomes the script or one of its tasks. Reads the request from the descriptor that its argument names.
# Its variables begin with weft_, because they share the shell with the task's.

weft_spool=${0%/*} weft_descriptor=$1
source "$weft_spool/host"
mapfile -d '' -t -u "$weft_descriptor" weft_request
exec {weft_descriptor}<&-

# The attempt's own folders have other paths on each host.
weft_fields=()
for weft_field in "${weft_request[@]:2}"; do
  weft_field=${weft_field//"${weft_request[1]}"/"$weft_spool"}
  weft_fields+=("${weft_field//"${weft_request[0]}"/"$weft_start"}")
done
set -- "${weft_fields[@]:3:weft_fields[2]}"

if ! cd -- "${weft_fields[0]}" 2>/dev/null; then
  echo "srun: error: $WEFT_HOST has no folder ${weft_fields[0]}, so the task runs in $weft_start" >&2
  cd -- "$weft_start" || exit 1
fi

weft_visible=("${weft_gpus[@]}")
if [[ ${weft_fields[1]} != all ]]; then
  weft_visible=()
  for weft_field in ${weft_fields[1]}; do weft_visible+=("${weft_gpus[weft_field]}"); done
fi
printf -v weft_field %s, "${weft_visible[@]}"

# Variables are exported, since any user of the host could read them on env's command line. Only those that the shell
# cannot hold, such as exported functions, go there.
weft_plain=() weft_other=()
for weft_field in "${weft_fields[@]:3+weft_fields[2]}" "${weft_own[@]}" "CUDA_VISIBLE_DEVICES=${weft_field%,}" \
  "PWD=$PWD" "SLURM_TASK_PID=$$"; do
  if [[ $weft_field =~ ^[A-Za-z_][A-Za-z0-9_]*= && ! $weft_field =~ ^(SHELLOPTS|BASHOPTS|E?UID|PPID)= ]]; then
    weft_plain+=("$weft_field")
  else
    weft_other+=("$weft_field")
  fi
done
# shellcheck disable=SC2046,SC2163
export -n $(compgen -e) && export "${weft_plain[@]}" 2>/dev/null

# Slurm looks in the working folder too, and a task that it cannot start exits with the error's number.
weft_program=$1
[[ $1 == */* ]] || weft_program=$(type -P -- "$1") || weft_program=./$1
[[ -e $weft_program ]] || { echo "srun: error: $1: no such program on $WEFT_HOST" >&2 && exit 2; }
[[ -f $weft_program && -x $weft_program ]] || { echo "srun: error: $1 is not executable" >&2 && exit 13; }
((${#weft_other[@]})) || exec -- "$weft_program" "${@:2}"
# env would take a program such as ./lr=0.1/train for a variable, so nice starts it.
exec /usr/bin/env -- "${weft_other[@]}" "$(command -pv nice)" -n 0 -- "$weft_program" "${@:2}"
