# Makes the inside of a packed host: its own processes, host name, mounts, IPC and cgroup subtree.
# The network and the root file system stay the container's. It calls the kernel itself, because
# a program for each step would cost more than slurmd's own start.
package Host;
use strict;
use warnings;
require '/usr/lib/slurmlab/Kernel.pm';

our $HOSTS   = '/etc/slurmlab/hosts';    # a folder for each host, which outlives its restarts
our $PIDS    = '/run/slurmlab/hosts';    # "PID START-TIME" of each host's first process
our $CGROUPS = '/sys/fs/cgroup';
our $V2      = -e "$CGROUPS/cgroup.controllers";

sub attach { Kernel::mount(@_[0, 1], undef, 'bind recursive') }

sub attach_read_only {
    attach(@_);
    Kernel::mount('none', $_[1], undef, 'remount bind ro');
}

sub slurp {
    open my $file, '<', $_[0] or return '';
    local $/;
    return readline($file) // '';
}

sub put {
    open my $file, '>', $_[0] or die "$_[0]: $!\n";
    defined syswrite $file, $_[1] // '' or die "$_[0]: $!\n";
}

sub folder {
    my ($path, $mode) = @_;
    mkdir $path or -d $path or die "$path: $!\n";
    chmod $mode, $path if $mode;
}

sub entries {
    opendir my $folder, $_[0] or return;
    return grep { !/^\.\.?\z/ } readdir $folder;
}

# The cgroup v1 hierarchies that Slurm uses, or the one of v2. A host's subtree has the same name in each.
sub subtrees {
    my ($name) = @_;
    return "$CGROUPS/system.slice/host.$name" if $V2;
    my %seen;
    return map { "$_/host.$name" } grep { -d $_ && !$seen{ (stat _)[0] }++ } map { "$CGROUPS/$_" } qw(freezer memory devices cpuset cpuacct);
}

# On v1, "tasks" moves the caller without the kernel-wide lock that "cgroup.procs" takes.
sub join_cgroup { put($V2 ? "$_[0]/cgroup.procs" : "$_[0]/tasks", 0) }

sub make_subtrees {
    my ($name) = @_;
    for my $subtree (subtrees($name)) {
        folder($subtree);
        next if $V2 || !-e "$subtree/cpuset.cpus";
        put("$subtree/cpuset.$_", slurp("$subtree/../cpuset.$_")) for qw(cpus mems);
    }
}

# spawn(NAME, CODE) runs CODE as the host's first process, and gives its ID. It is for a process that then ends.
sub spawn {
    my ($name, $code) = @_;
    make_subtrees($name);
    Kernel::unshare('pid');
    my $pid = fork // die "fork: $!\n";
    return $pid if $pid;
    Kernel::setsid();
    join_cgroup($_) for subtrees($name);
    Kernel::unshare(qw(cgroup mnt uts ipc));
    Kernel::sethostname($name);
    $ENV{HOSTNAME} = $name;
    Kernel::mount('none', '/', undef, 'recursive private');
    own_cgroups($name);
    own_folders($name);
    own_run_and_dev();
    own_proc();
    $code->();
}

sub own_cgroups {
    my ($name) = @_;
    if (!$V2) {
        attach($_, s{/[^/]*\z}{}r) for subtrees($name);
        return;
    }
    Kernel::detach($CGROUPS);
    Kernel::mount('cgroup2', $CGROUPS, 'cgroup2', 'nosuid nodev noexec');
    # As cgroups.sh does for a container.
    folder("$CGROUPS/$_") for qw(init.scope system.slice);
    join_cgroup("$CGROUPS/init.scope");
    my $all = slurp("$CGROUPS/cgroup.controllers") =~ s/(\w+)/+$1/gr;
    put("$_/cgroup.subtree_control", $all) for $CGROUPS, "$CGROUPS/system.slice";
}

sub own_folders {
    my ($name) = @_;
    my $own = "$HOSTS/$name";
    my @mounts = map { (split ' ')[4] =~ s/\\(\d{3})/chr oct $1/ger } split /\n/, slurp('/proc/self/mountinfo');
    for (['/tmp', 'tmp'], ['/var/tmp', 'var-tmp']) {
        my ($path, $store) = ($_->[0], "$own/$_->[1]");
        next if grep { $_ eq $path } @mounts;    # The lab shares it.
        folder($store, 01777);
        # What the lab mounts further down comes along. Only this host sees those mounts, so whoever removes $own cannot enter them.
        my @below = grep { index($_, "$path/") == 0 } @mounts;
        for my $inner (@below) {
            next if grep { index($inner, "$_/") == 0 } @below;    # It comes with the one that it lies in.
            my ($target, @steps) = ($store, split m{/}, substr $inner, 1 + length $path);
            my $last = pop @steps;
            folder($target .= "/$_") for @steps;
            $target .= "/$last";
            if    (-d $inner)   { folder($target) }
            elsif (!-e $target) { put($target) }
            attach($inner, $target);
        }
        attach($store, $path);
    }
    attach("$own/gres.conf", '/etc/slurm/gres.conf');
    attach("$own/slurmlab",  '/etc/slurmlab');
}

# Both lie in one new tmpfs, which is filled where nothing else is, and then put in their places.
sub own_run_and_dev {
    my $new = '/run/slurmlab/new';
    Kernel::mount('tmpfs', $new, 'tmpfs', 'nosuid', 'mode=755');
    folder("$new/$_") for qw(run run/slurmlab run/slurmd dev);
    folder("$new/$_", 01777) for qw(dev/shm run/lock run/slurmctld run/slurmdbd run/mysqld run/slurmlab/commands run/slurmlab/services);
    for (qw(run/munge dev/pts)) {
        folder("$new/$_");
        attach("/$_", "$new/$_");
    }
    for my $entry (entries('/dev')) {
        my (undef, undef, $mode, undef, undef, undef, $number) = lstat "/dev/$entry";
        if (-l _) { symlink readlink "/dev/$entry", "$new/dev/$entry" }
        elsif (-c _) {
            my $own = "$new/dev/$entry";
            if (eval { Kernel::mknod($own, $mode, $number) }) { chmod $mode & 0777, $own }
            else { put($own); attach("/dev/$entry", $own) }    # No rootless engine allows mknod.
        }
    }
    attach("$new/dev", '/dev');
    attach("$new/run", '/run');
}

sub own_proc {
    Kernel::mount('proc', '/proc', 'proc', 'nosuid nodev noexec');
    # As the engine has them.
    attach_read_only($_, $_) for grep { -e } map { "/proc/$_" } qw(sys sysrq-trigger irq bus fs);
}

# The ID of a host's first process, unless that has ended.
sub pid_of {
    my ($pid, $started) = split ' ', slurp("$PIDS/$_[0]") or return;
    my @fields = split ' ', slurp("/proc/$pid/stat") =~ s/.*\) //sr;
    return @fields && $fields[0] ne 'Z' && $fields[19] eq $started ? $pid : ();
}

sub state_of {
    my ($name) = @_;
    return !-e "$HOSTS/$name/role" ? 'absent' : !pid_of($name) ? 'stopped' : -e "$PIDS/$name.paused" ? 'paused' : 'running';
}

# fork_into(NAME) is fork, with a child that is one of a running host's processes. The caller stays out of the host's cgroups:
# on v2, slurmd refuses to start beside a process that it cannot see.
sub fork_into {
    my ($name) = @_;
    my $first = pid_of($name) // die "$name has stopped\n";
    my ($pids, @others) = map { open my $file, '<', "/proc/$first/ns/$_" or die "$name has stopped\n"; $file } qw(pid cgroup ipc uts mnt);
    Kernel::setns($pids);
    my $pid = fork // die "fork: $!\n";
    return $pid if $pid;
    join_cgroup($V2 ? "$_/init.scope" : $_) for subtrees($name);
    Kernel::setns($_) for @others;
    $ENV{HOSTNAME} = $name;
    return 0;
}

1;
