#!/bin/bash
# Runs a command beside a running job: in its sandbox, as its user, on its cores, in its workdir and with its variables.
# Among those is the job's marker, so the supervisor kills the command when the job ends. It starts in the attempt's folder.
#
#   enter.sh TERM ROWS COLUMNS COMMAND...   the first three are empty for a command without a terminal
# shellcheck source-path=SCRIPTDIR
set -u

read -r boot </proc/sys/kernel/random/boot_id
init=''

source "${0%/*}/members.sh" || exit 126
source "${0%/*}/launch.sh" || exit 126
source "${0%/*}/sandbox.sh" || exit 126

# Runs in a separate shell as the job's user, so it cannot use this script's other functions or variables.
enter() {
  local weft_job=$1 weft_term=$4 weft_rows=$5 weft_columns=$6 weft_variable weft_name
  cd "$2" && cd -- "$3" || exit 126
  shift 6
  # Secrets are never written to a file, so they are copied from the environment of the job's main process.
  while IFS= read -r -d '' weft_variable; do
    weft_name=${weft_variable%%=*}
    [[ $weft_name =~ ^[A-Za-z_][A-Za-z0-9_]*$ && ! -v $weft_name ]] && export "${weft_variable?}"
  done 2>/dev/null <"/proc/$weft_job/environ"
  [[ $weft_term ]] || exec -- "$@"
  type -P script >/dev/null || {
    echo "weft: a terminal needs util-linux's script on the job's PATH; try --no-terminal" >&2
    exit 126
  }
  TERM=$weft_term SHELL=$BASH exec script -qefc \
    "stty rows $weft_rows cols $weft_columns; exec -- $(printf '%q ' "$@")" /dev/null
}

# Prints the pid that the only child of this process has inside the sandbox.
child_inside() {
  local status pids
  status=$(grep -ls "^PPid:[[:space:]]$1\$" /proc/[0-9]*/status)
  read -ra pids < <(grep -s ^NSpid: "$status") && echo "${pids[-1]}"
}

mapfile -d '' -t started <started || exit 126
main=${started[1]%% *}
read_settings
choose_user
if [[ $propagation ]]; then
  find_sandbox || { echo "weft: the job has ended" >&2; exit 126; }
  main=$(child_inside "$main")
fi
confined "${as_user[@]}" env ${reset_signals:+"$reset_signals"} -i -- "${environment[@]}" \
  "$BASH" --norc -c "$(declare -f enter); enter \"\$@\"" weft "$main" "$scratch" "$workdir" "$@"
