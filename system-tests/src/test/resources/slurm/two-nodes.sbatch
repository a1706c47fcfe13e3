#!/bin/bash
#SBATCH --nodes=2 --ntasks-per-node=2 --gres=gpu:8
echo "script $SLURM_NNODES $SLURM_NTASKS $SLURM_TASKS_PER_NODE $SLURM_NTASKS_PER_NODE $SLURM_GPUS_ON_NODE"
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
[[ ${nodes[0]} == "$SLURMD_NODENAME" ]] && echo "first of ${#nodes[@]}"
export LATER=$'two\nlines' nodes_seen=2
cd sub
srun sh -c 'echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_NTASKS $SLURM_NNODES $SLURM_STEP_ID $SLURM_GTIDS \
    $SLURM_GPUS_ON_NODE $CUDA_VISIBLE_DEVICES ${PWD##*/} $LATER $nodes_seen' | sort
srun -l --ntasks-per-node=1 -n2 printf '<%s>\n' "$1" | sort
srun -N1 -n1 -w "${nodes[1]}" sh -c 'echo $SLURM_PROCID $SLURM_NODEID $SLURM_NNODES $SLURM_JOB_NUM_NODES $SLURM_STEP_ID'
echo input | srun cat
srun -o task-%t.txt sh -c 'echo out $SLURM_PROCID; echo err >&2'
srun sh -c 'exit $((SLURM_PROCID == 3 ? 5 : SLURM_PROCID))' 2>/dev/null
echo "highest $?"
srun sh -c '[ $SLURM_PROCID != 2 ] || kill -TERM $$' 2>/dev/null
echo "signal $?"
srun no-such-program 2>/dev/null
echo "missing $?"
srun -N3 true 2>/dev/null
echo "too wide $?"
srun sh -c 'exit 3' 2>/dev/null
