#!/bin/bash -e
# options: -J winner -G1 --export=FROM_CALLER,SEED=4
#SBATCH -J loser -G 4 -t 5 -D sub
#SBATCH -o "%x 100%%.%j.out" --err=%x-%3n.err
echo "$SLURM_JOB_NAME $SLURM_GPUS $SLURM_GPUS_ON_NODE ${PWD##*/}"
echo "$FROM_CALLER ${ALSO_FROM_CALLER:-no} $SEED" >&2
false
echo the option of the interpreter was lost
