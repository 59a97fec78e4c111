#!/usr/bin/env bash
# Usage: unshare --net --mount one_node_slurm.sh SCRATCH COMMAND...
# Runs COMMAND beside a one-node SLURM with a pretend GPU, and cancels its first training job once.
# In the new namespaces the daemons can listen on nothing but loopback.
set -euo pipefail
scratch=$1 host=$(hostname --short)
shift

ip link set lo up
ip address add 127.0.0.2/8 dev lo
mkdir -p "$scratch"/{state,spool}
mknod "$scratch/gpu0" c 1 3
echo "Name=gpu File=$scratch/gpu0" > "$scratch/gres.conf"
cat > "$scratch/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.sock
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=16 RealMemory=64000 Gres=gpu:1
PartitionName=all Nodes=ALL Default=YES
CONF
mount --bind "$scratch" /etc/slurm

trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
mungekey --create --keyfile "$scratch/munge.key"
munged --foreground --force --socket="$scratch/munge.sock" --key-file="$scratch/munge.key" \
  --pid-file="$scratch/munged.pid" --seed-file="$scratch/seed" &> "$scratch/munged.log" &
sleep 1
slurmctld -D &> "$scratch/slurmctld.log" &
slurmd -D &> "$scratch/slurmd.log" &
timeout 60 bash -c 'until sinfo --noheader --format=%t | grep -q idle; do sleep 1; done'

cancel_training() {
  until job=$(squeue --noheader --states=RUNNING --format='%i %k' | grep train_cnn); do sleep 1; done
  scontrol show job "${job%% *}" > "$scratch/cancelled"
  scancel "${job%% *}"
}
cancel_training &
"$@"
