#!/usr/bin/env bash
#SBATCH --gpus-per-node=1
#SBATCH --array=3,10-20:5%2
echo "$SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT from $SLURM_ARRAY_TASK_MIN to $SLURM_ARRAY_TASK_MAX"
