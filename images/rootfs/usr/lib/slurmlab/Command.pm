# Starts a command as a user, and ends it with all that it started.
# Perl, because every Debian image has it and a shell can neither change its user nor carry NUL bytes.
package Command;
use strict;

sub fail {
    my ($code, $message) = @_;
    print STDERR "$message\n";
    exit $code;
}

# become(USER, FOLDER, ARGV...): leading NAME=VALUE words up to "--" go into the environment. It does not return.
sub become {
    my ($user, $folder, @argv) = @_;
    my ($name, undef, $uid, $gid, undef, undef, undef, $home) = getpwnam $user
      or fail(126, "the lab has no user \"$user\"");
    @ENV{qw(USER LOGNAME HOME SHELL LANG)} = ($name, $name, $home, '/bin/bash', 'C.UTF-8');
    while ((my $word = shift @argv) ne '--') {
        my ($key, $value) = split /=/, $word, 2;
        $ENV{$key} = $value;
    }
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
    exec { $argv[0] } @argv or fail($! == 2 ? 127 : 126, "$argv[0]: " . ($! == 2 ? 'command not found' : $!));
}

# The live processes that belong to those in %$known: by session, or by descent.
sub family {
    my ($known) = @_;
    my %links;
    opendir my $proc, '/proc' or die "/proc: $!";
    for my $pid (grep /^\d+$/, readdir $proc) {
        open my $stat, '<', "/proc/$pid/stat" or next;
        local $/;
        my ($state, $parent, undef, $session) = split ' ', readline($stat) =~ s/.*\) //sr;
        $links{$pid} = [$parent, $session] if $state && $state ne 'Z';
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
