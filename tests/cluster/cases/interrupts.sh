#!/usr/bin/env bash
# mpiexec finds the CPUs that serve network devices, here in a made-up /sys and /proc/irq, and threads go where it says.
# programs: cluster
source "$(dirname "$0")/../bed.bash"
if ! taskset -pc 0 $$ >/dev/null || ! taskset -pc 1 $$ >/dev/null; then echo 'this needs CPUs 0 and 1' && exit 77; fi
taskset -pc 0,1 $$ >/dev/null
export HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC='core:2 pu:1'

mkdir -p class irq/30
echo 0 >irq/30/effective_affinity_list
mount --bind class /sys/class
mount --bind irq /proc/irq

runs_on() { # RANK'S CPU, PROGRESS THREAD'S CPU
    exits 0 mpiexec --bind-to core "$PROGRAMS/cluster" threads
    [[ $(xargs <out) = "Name: cluster Cpus_allowed_list: $1 "*"Name: weft-progress Cpus_allowed_list: $2"* ]] ||
        fail "not on CPUs $1 and $2"
}
runs_on 0 1

mkdir -p class/net/eth0/device/msi_irqs/30
runs_on 1 0
echo down >class/net/eth0/operstate
runs_on 0 1

mkdir -p class/infiniband/mlx5_0/device/msi_irqs/30
runs_on 1 0
rm -r class/infiniband

mkdir -p pci/{virtio0,msi_irqs/30} class/net/eth1
ln -s "$PWD/pci/virtio0" class/net/eth1/device
runs_on 1 0
