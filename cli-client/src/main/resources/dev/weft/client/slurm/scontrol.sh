#!/bin/bash -p
# The one use of scontrol that scripts need to find their nodes. The job's own list has no ranges in brackets.
list=${3:-${SLURM_JOB_NODELIST:-}}
if [[ ${1:-} != show || ${2:-} != hostname* || $list == *[* ]]; then
  echo "scontrol: error: Weft has only 'scontrol show hostnames', for a list without brackets" >&2
  exit 1
fi
printf '%s\n' "${list//,/$'\n'}"
