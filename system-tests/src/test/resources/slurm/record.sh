#!/usr/bin/env bash
# Runs each NAME.sbatch of this folder through Slurm, and writes what came of it to NAME.answer. SbatchIT holds Weft to
# those answers. It needs root, slurmctld, slurmd, sbatch and munged, and runs two nodes on loopback in a temporary folder.
set -euo pipefail
export LC_ALL=C PATH=$PATH:/usr/sbin
cases=$(cd "$(dirname "$0")" && pwd)

# Slurm's daemons listen either everywhere, or at the address of the machine's name.
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')
[[ $address == 127.* ]] || { echo "record.sh needs $(hostname) to name a loopback address" >&2 && exit 2; }

home=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$home"' EXIT

await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && tail -n 5 "$home"/*.log >&2 && exit 1; }
        sleep 0.2
    done
}

free_port() {
    local port
    while port=$((10000 + RANDOM % 10000)) && grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6; do :; done
    echo "$port"
}

is_idle() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }

mkdir "$home"/{state,a,b,empty}
(umask 077 && head -c 128 /dev/urandom >"$home/munge.key")
export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=weft
SlurmctldHost=$(hostname -s)($address)
SlurmctldPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/%n
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/%n.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
GresTypes=gpu
NodeName=a NodeAddr=$address NodeHostname=$(hostname -s) Port=$(free_port) CPUs=16 RealMemory=4096 Gres=gpu:8
NodeName=b NodeAddr=$address NodeHostname=$(hostname -s) Port=$(free_port) CPUs=16 RealMemory=4096 Gres=gpu:8
PartitionName=all Nodes=a,b Default=YES
CONF
# Slurm asks only that each GPU has a device file. These are copies of /dev/null.
for gpu in {0..7}; do mknod "$home/gpu$gpu" c 1 3; done
echo "Name=gpu File=$home/gpu[0-7]" >"$home/gres.conf"
# slurmd always loads a cgroup library. That of version 1 does nothing until a plugin uses it, and none here does.
printf '%s\n' CgroupPlugin=cgroup/v1 CgroupAutomount=no "CgroupMountpoint=$home/empty" >"$home/cgroup.conf"

munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munged.pid" --seed-file="$home/munge.seed" >"$home/munged.log" 2>&1 &
daemons+=($!)
await test -S "$home/munge.socket"
slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons+=($!)
for node in a b; do
    slurmd -D -N "$node" >"$home/$node.log" 2>&1 &
    daemons+=($!)
done
await is_idle

for script in "$cases"/*.sbatch; do
    cd "$(mktemp -d -p "$home")"
    mkdir sub
    read -ra options < <(sed -n 's/^# options://p' "$script") || true
    code=0
    id=$(FROM_CALLER=yes ALSO_FROM_CALLER=yes timeout 60 sbatch --parsable --wait "${options[@]}" "$script" 'a b' '' --last) || code=$?
    {
        echo "exit $code"
        find . -type f | sort | while read -r file; do
            name=${file#./}
            echo "== $name" | sed -E "s/([-.])$id([._])/\1ID\2/"
            cat "$file"
        done
    } >"${script%.sbatch}.answer"
done
sbatch --version >"$cases/version"
