# shellcheck shell=bash disable=SC2034,SC2154
# A Slurm of one host, with its own key and folders. It runs in a network namespace, so nothing outside can reach it.

prepare_slurm() {
    install_packages slurmctld slurmd slurm-client munge iproute2
    build_commands
}

write_slurm_settings() {
    cat >"$SLURM_CONF" <<END
ClusterName=barge
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$slurm/munge.socket
StateSaveLocation=$slurm
SlurmdSpoolDir=$slurm/spool
SlurmctldPidFile=$slurm/slurmctld.pid
SlurmdPidFile=$slurm/slurmd.pid
TmpFS=$slurm
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=localhost Default=YES
END
}

stop_slurm() {
    scancel --user root
    timeout 20 sh -c 'while squeue --noheader | grep -q .; do sleep 0.2; done'
    kill "${daemons[@]}"
    wait "${daemons[@]}"
    rm -rf "$slurm" "$scratch"
}

start_slurm() {
    hostname localhost
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo # Slurm resolves no name on a host that has only 127.0.0.1
    slurm=$(mktemp -d)
    chmod 755 "$slurm"
    export SLURM_CONF=$slurm/slurm.conf
    write_slurm_settings
    mungekey --create --keyfile "$slurm/key"
    munged --foreground --force --key-file "$slurm/key" --socket "$slurm/munge.socket" --pid-file "$slurm/munged.pid" \
        --seed-file "$slurm/seed" 2>"$slurm/munged.log" &
    daemons=($!)
    trap stop_slurm EXIT
    job=$!
    wait_for test -S "$slurm/munge.socket" || return
    slurmctld -D 2>"$slurm/slurmctld.log" &
    daemons+=($!)
    slurmd -D 2>"$slurm/slurmd.log" &
    daemons+=($!)
    timeout 60 sh -c 'until sinfo --noheader 2>&1 | grep -q idle; do sleep 0.2; done' && return
    tail "$slurm"/*.log
    return 1
}

# As in docs/clusters.md, but with scancel sending the warning that --signal would send before the time limit.
a_warned_batch_job_resumes() {
    local id
    rm -f saved out
    id=$(sbatch --parsable --ntasks 3 --output batch.log --wrap "srun --mpi=pmix pagerank ${long_job[*]}") || return
    timeout 60 sh -c 'until [ -e saved ]; do sleep 0.02; done' && scancel --signal TERM "$id" || return
    timeout 60 sh -c 'while squeue --noheader | grep -q .; do sleep 0.2; done' || return
    grep 'which is saved in' batch.log && resumes
}

under_slurm() {
    launch=(srun --mpi=pmix -n)
    start_checks "$(slurmd -V)" "$root/build/bin"
    start_slurm || return
    check_any_launcher
    check "srun --mpi=none is refused" is_refused "--mpi=pmix" srun --mpi=none -n 2
    check "srun --mpi=pmi2 is refused" is_refused "--mpi=pmix" srun --mpi=pmi2 -n 2
    check "mpirun works in an allocation" gives_the_table \
        salloc -n 3 mpirun --mca oob_tcp_if_include lo --bind-to none -n 3
    check "a batch job that is warned saves, and resumes" a_warned_batch_job_resumes
    return "$failures"
}
