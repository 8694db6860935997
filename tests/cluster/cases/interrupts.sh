#!/usr/bin/env bash
# mpiexec finds the CPUs that serve network devices, here in a made-up /sys and /proc/irq. A progress thread moves.
# programs: launched
source "$(dirname "$0")/../bed.bash"

device() { # FOLDER INTERRUPT CPUS
    mkdir -p "class/$1/$2" "irq/$2"
    echo "$3" >"irq/$2/effective_affinity_list"
}
device net/eth0/device/msi_irqs 30 0
device net/eth1/device/msi_irqs 31 1
echo down >class/net/eth1/operstate
device infiniband/mlx5_0/device/msi_irqs 32 2-3
device ../pci/msi_irqs 33 5
mkdir -p pci/virtio0 class/net/eth2
ln -s "$PWD/pci/virtio0" class/net/eth2/device
mount --bind class /sys/class
mount --bind irq /proc/irq

# As under a launcher, since only there does mpiexec leave this machine's real CPUs out of it.
allowed=$(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)
HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC='core:8 pu:1' exits 0 mpiexec --bind-to core --report-bindings true
echo "$allowed"; cat err
