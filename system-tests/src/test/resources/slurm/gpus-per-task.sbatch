#!/bin/bash
#SBATCH -N1 -n 2 --gpus-per-task=2
echo "$SLURM_NTASKS $SLURM_GPUS_PER_TASK $SLURM_GPUS_ON_NODE"
srun sh -c 'echo $SLURM_PROCID $CUDA_VISIBLE_DEVICES' | sort
srun -n1 sh -c 'echo $SLURM_NTASKS $CUDA_VISIBLE_DEVICES'
