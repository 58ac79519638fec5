# The system calls that the lab's scripts need, by their names. Perl has none of them built in.
package Kernel;
use strict;
use warnings;

my $number = require '/usr/lib/slurmlab/syscalls.pl';    # The image's build looks the numbers up.

# These are the same on every architecture.
my %namespace = (mnt => 0x20000, cgroup => 0x2000000, uts => 0x4000000, ipc => 0x8000000, pid => 0x20000000);
my %option = (ro => 1, nosuid => 2, nodev => 4, noexec => 8, remount => 32, bind => 4096, recursive => 16384, private => 1 << 18);
my ($MNT_DETACH, $AT_FDCWD) = (2, -100);

sub call {
    my ($name, @arguments) = @_;
    syscall($number->{$name}, @arguments) >= 0 or die "$name(@arguments): $!\n";
}

sub flags {
    my ($known, @names) = @_;
    my $flags = 0;
    $flags |= $known->{$_} // die "no flag is called $_\n" for @names;
    return $flags;
}

# mount(SOURCE, TARGET, TYPE, 'OPTION...', DATA): the last three may be left out.
sub mount {
    my ($source, $target, $type, $options, $data) = @_;
    call('mount', "$source", "$target", $type // 0, flags(\%option, split ' ', $options // ''), $data // 0);
}

sub detach      { call('umount2',     "$_[0]", $MNT_DETACH) }
sub unshare     { call('unshare',     flags(\%namespace, @_)) }
sub setns       { call('setns',       fileno $_[0], 0) }
sub setsid      { call('setsid') }
sub sethostname { call('sethostname', "$_[0]", length $_[0]) }
sub trace_me    { call('ptrace',      0, 0, 0, 0) }
sub kill_traced { call('ptrace',      8, $_[0] + 0, 0, 0) }
sub mknod       { call('mknodat',     $AT_FDCWD, "$_[0]", @_[1, 2]) }

# lower_limit(RESOURCE, SOFT, HARD): no container may raise a hard limit, so that bounds both.
sub lower_limit {
    my ($resource, @wanted) = @_;
    my $now = pack 'QQ', 0, 0;
    syscall($number->{prlimit64}, 0, $resource + 0, 0, $now) >= 0 or die "limit $resource: $!\n";
    my (undef, $most) = unpack 'QQ', $now;
    call('prlimit64', 0, $resource + 0, pack('QQ', map { $_ < $most ? $_ : $most } @wanted), 0);
}

1;
