#!/bin/bash
#SBATCH -N1 -n2 --gres=gpu:2
for step in 1 2; do
    srun --exact -n1 --gres=gpu:1 sh -c "touch $step; until [ -e 1 -a -e 2 ]; do sleep 0.1; done; echo \$CUDA_VISIBLE_DEVICES" &
done | sort
rm 1 2
