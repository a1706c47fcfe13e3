#!/bin/sh
#SBATCH --gres=gpu:2   # Text after a hash is a comment.

# Comments and empty lines do not end the directives.
#SBATCH --mem 200
 #SBATCH --job-name=indented
##SBATCH --job-name=disabled
printf '<%s>\n' "$@"
#SBATCH --job-name=too-late
for name in JOB_NAME JOB_NUM_NODES NNODES NTASKS NPROCS TASKS_PER_NODE PROCID LOCALID NODEID GPUS GPUS_ON_NODE \
    MEM_PER_NODE CPUS_PER_TASK ARRAY_TASK_ID RESTART_COUNT; do
    echo "$name=$(printenv "SLURM_$name")"
done
[ "$SLURM_JOB_ID" -gt 0 ] && [ "$SLURM_JOBID" = "$SLURM_JOB_ID" ] && echo the id is a number
[ "$SLURM_SUBMIT_DIR" = "$PWD" ] && echo it runs where it was submitted
echo "$FROM_CALLER" >&2
exit 7
