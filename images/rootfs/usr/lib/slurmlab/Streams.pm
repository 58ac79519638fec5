# The input, outputs and terminal of a host command. "attend" describes the messages.
package Streams;
use strict;
use warnings;
use Fcntl qw(F_SETFL O_NOCTTY O_NONBLOCK O_RDWR);
use POSIX ();

# These are the same on every architecture that the image is built for.
my ($TIOCSCTTY, $TIOCSWINSZ, $FIONREAD, $TIOCGPTN, $TIOCSPTLCK) = (0x540e, 0x5414, 0x541b, 0x80045430, 0x40045431);
my ($F_SETPIPE_SZ, $PIECE) = (1031, 65536);

# In SETTINGS, stdin is "none", "pipe" or "terminal"; stdout is one of the last two; and stderr may also be "stdout".
sub new {
    my ($class, $settings, $send) = @_;
    my $self = bless { send => $send, outputs => {}, ends => {}, given => 0 }, $class;
    $self->open_terminal($settings) if grep { $_ eq 'terminal' } @$settings{qw(stdin stdout stderr)};
    my $ends = $self->{ends};
    for my $name (qw(stdin stdout stderr)) {
        my $kind = $settings->{$name};
        if ($kind eq 'none') { open $ends->{$name}, '<', '/dev/null' or die "/dev/null: $!" }
        elsif ($kind ne 'pipe') { $ends->{$name} = $ends->{$kind} }
        elsif ($name eq 'stdin') { pipe $ends->{$name}, $self->{input} or die "pipe: $!" }
        else { pipe $self->{outputs}{$name}, $ends->{$name} or die "pipe: $!" }
    }
    # A pipe of one page can be written only when it is empty, which tells that the command has read it all.
    fcntl $self->{input}, $F_SETPIPE_SZ, 1 or die "pipe size: $!" if $self->{input};
    ($self->{input}, $self->{typed}) = ($self->{terminal}, 1) if $settings->{stdin} eq 'terminal';
    fcntl $_, F_SETFL, O_NONBLOCK for values %{ $self->{outputs} }, $self->{input} // ();
    return $self;
}

sub open_terminal {
    my ($self, $settings) = @_;
    my ($unlock, $number) = (pack('i', 0)) x 2;
    sysopen my $master, '/dev/ptmx', O_RDWR | O_NOCTTY or die "/dev/ptmx: $!";
    ioctl $master, $TIOCSPTLCK, $unlock and ioctl $master, $TIOCGPTN, $number or die "make a terminal: $!";
    sysopen my $end, '/dev/pts/' . unpack('i', $number), O_RDWR | O_NOCTTY or die "open a terminal: $!";
    ioctl $end, $TIOCSCTTY, 0 or die "take a terminal: $!";
    if (!$settings->{raw}) {    # The caller's own terminal echoes, and ends the lines.
        my $modes = POSIX::Termios->new;
        $modes->getattr(fileno $end);
        $modes->setlflag($modes->getlflag & ~POSIX::ECHO);
        $modes->setoflag($modes->getoflag & ~POSIX::OPOST);
        $modes->setattr(fileno $end, POSIX::TCSANOW);
    }
    $self->{terminal} = $self->{outputs}{terminal} = $master;
    $self->{ends}{terminal} = $end;
    $self->resize(@$settings{qw(columns rows)});
}

# enter is for the command's process, and leave for this one, after the fork.
sub enter {
    my ($self) = @_;
    $self->take_terminal;
    open STDIN,  '<&', $self->{ends}{stdin};
    open STDOUT, '>&', $self->{ends}{stdout};
    open STDERR, '>&', $self->{ends}{stderr};
}

sub leave { delete $_[0]{ends} }

sub take_terminal { POSIX::tcsetpgrp(fileno $_[0]{terminal}, getpgrp) if $_[0]{terminal} }

sub resize {
    my ($self, $columns, $rows) = @_;
    ioctl $self->{terminal}, $TIOCSWINSZ, my $size = pack 'S4', $rows, $columns, 0, 0 if $self->{terminal};
}

sub to_read {
    my ($self) = @_;
    return map { $self->{outputs}{$_} } grep { !$self->{held}{$_} } keys %{ $self->{outputs} };
}

sub to_write { return defined $_[0]{pending} && $_[0]{input} && !$_[0]{refused} ? $_[0]{input} : () }
sub resume   { delete $_[0]{held}{ $_[1] } }
sub hang_up  { delete $_[0]{outputs}{ $_[1] } }

sub give {
    my ($self, $data) = @_;
    return delete $self->{input} if $data eq '' && !$self->{typed};
    $self->{pending} = $data eq '' ? "\x04" : $data;
    $self->{given} += length $self->{pending};
}

# move(READABLE, WRITABLE) takes the bits that select gave.
sub move {
    my ($self, $readable, $writable) = @_;
    $self->pass_on($_) for grep { vec $readable, fileno $self->{outputs}{$_}, 1 } sort keys %{ $self->{outputs} };
    return if !$self->to_write || !vec $writable, fileno $self->{input}, 1;
    if ($self->{pending} ne '') {
        my $written = syswrite $self->{input}, $self->{pending};
        $self->{refused} = !defined $written && $! != POSIX::EAGAIN;
        substr $self->{pending}, 0, $written // 0, '';
    } elsif (!($self->{refused} = $self->in_pipe)) {    # A full pipe too can be written once its reader has gone.
        delete $self->{pending};
        $self->{send}->('took');
    }
}

sub in_pipe {
    my ($self, $count) = (shift, pack 'i', 0);
    ioctl $self->{input}, $FIONREAD, $count if $self->{input} && !$self->{typed};
    return unpack 'i', $count;
}

# pass_on(STREAM) reads once, and gives the number of bytes.
sub pass_on {
    my ($self, $name) = @_;
    my $got = sysread($self->{outputs}{$name}, my $data, $PIECE);
    if ($got) {
        $self->{held}{$name} = 1;
        $self->{send}->('output', $name, $data);
    } elsif (defined $got || $! != POSIX::EAGAIN) {
        $self->hang_up($name);
    }
    return $got;
}

# Sends what a command that has ended left behind, and gives the number of bytes of input that it read.
# It stops at the most that a pipe can hold, because a child left in the background may write for ever.
sub finish {
    my ($self) = @_;
    for my $name (sort keys %{ $self->{outputs} }) {
        for (my $left = 1 << 20; $left > 0;) { $left -= $self->pass_on($name) || last }
    }
    return $self->{given} - length($self->{pending} // '') - $self->in_pipe;
}

1;
