# Starts a command as a user, and ends it with all that it started.
# Perl, because every Debian image has it and a shell can neither change its user nor carry NUL bytes.
package Command;
use strict;
use warnings;

sub fail {
    my ($code, $message) = @_;
    print STDERR "$message\n";
    exit $code;
}

# become(USER, FOLDER, ARGV...): leading NAME=VALUE words up to "--" go into the environment. It does not return.
# No USER means root, for the lab's own commands.
sub become {
    my @argv = assume(@_);
    execute($argv[0], @argv);
}

# assume is become up to the exec, and gives the command.
sub assume {
    my ($user, $folder, @argv) = @_;
    my ($name, undef, $uid, $gid, undef, undef, undef, $home) =
      $user ? getpwnam $user : ('root', '', 0, 0, '', '', '', '/root')
      or fail(126, "the lab has no user \"$user\"");
    @ENV{qw(USER LOGNAME HOME SHELL LANG)} = ($name, $name, $home, '/bin/bash', 'C.UTF-8');
    my $path = $ENV{PATH} // '';
    while ((my $word = shift @argv) ne '--') {
        my ($key, $value) = split /=/, $word, 2;
        $ENV{$key} = $value;
    }
    # Only the lab's own users are confined to the folders that Reset empties.
    note_command($argv[0]) if $user && $home ne "/home/$name" && (($ENV{PATH} // '') ne $path || may_write(@argv));
    if ($uid != 0) {
        my @groups = ($gid);
        while (my (undef, undef, $id, $members) = getgrent) {
            push @groups, $id if grep { $_ eq $name } split ' ', $members;
        }
        endgrent;
        # So that the command can reopen /dev/stdout and its like.
        chown $uid, $gid, grep { !-c $_ || -t $_ } \*STDIN, \*STDOUT, \*STDERR;
        $( = $gid;
        $) = "$gid @groups";
        ($<, $>) = ($uid, $uid);
        fail(126, "cannot become $name: $!") if $< != $uid || $> != $uid;
    }
    chdir $folder or fail(126, "$folder: $!");
    $ENV{PWD} = $folder;
    return @argv;
}

sub execute {
    my ($program, @argv) = @_;
    no warnings 'exec';    # The failure is told once.
    exec {$program} @argv or fail($! == 2 ? 127 : 126, "$argv[0]: " . ($! == 2 ? 'command not found' : $!));
}

# Whether a command may write a file of its caller's choice.
sub may_write {
    my ($program, @words) = @_;
    return 0 if $program =~ /^(cat|sacct|sinfo|squeue|scancel|sdiag|sshare|sprio|sreport|sstat)\z/;
    # Both take their verbs in any case, cut short, or from their input.
    my $verb = { scontrol => 'write', sacctmgr => 'dump' }->{$program} or return 1;
    my $has_input = -f STDIN ? -s _ : !-c _ || -t STDIN;
    return $has_input || grep { length($_) > 1 && index($verb, lc $_) == 0 } @words;
}

# labtest does not reuse a lab in which something ran that may write where Reset does not clean.
sub note_command {
    open my $log, '>>', '/var/lib/slurmlab/root.log' or return;
    syswrite $log, "$_[0]\n";
}

# The fields of /proc/PID/stat from the state on, or none unless the process is alive.
sub status {
    open my $stat, '<', "/proc/$_[0]/stat" or return;
    local $/;
    my @fields = split ' ', (readline($stat) // '') =~ s/.*\) //sr;
    return @fields && $fields[0] ne 'Z' ? @fields : ();
}

sub start_time { return (status(shift))[19] // '' }

# The live processes that belong to those in %$known: by session, process group or descent.
sub family {
    my ($known) = @_;
    my %links;
    opendir my $proc, '/proc' or die "/proc: $!";
    for my $pid (grep /^\d+$/, readdir $proc) {
        my (undef, $parent, $group, $session) = status($pid) or next;
        $links{$pid} = [$parent, $group, $session];
    }
    while (my @new = grep { !$known->{$_} && grep { $known->{$_} } @{ $links{$_} } } keys %links) {
        @$known{@new} = (1) x @new;
    }
    return grep { $known->{$_} } keys %links;
}

# SIGTERM comes first, because srun cancels its job on that and leaves it running on SIGKILL.
sub end {
    my %known = (shift, 1);
    my $polls_of_grace = 100;
    kill $_, family(\%known) for qw(TERM CONT);
    while (my @left = family(\%known)) {
        kill 'KILL', @left if $polls_of_grace-- <= 0;
        select undef, undef, undef, 0.01;
    }
}

1;
