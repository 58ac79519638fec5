#!/usr/bin/perl
# relay HOST PORT: connects to a TCP port of this host, and carries the connection over standard input and output.
# It first prints a line: "connected", "refused", or another cause. Then both ways carry frames: a length in 4 bytes, and the data.
# An empty frame is a half-close, which the engine's streams cannot carry. The end of the input closes the connection.
use strict;
use warnings;
use Socket qw(getaddrinfo SOCK_STREAM IPPROTO_TCP TCP_NODELAY SHUT_WR);

my ($host, $port) = @ARGV;
local $SIG{PIPE} = 'IGNORE';

sub write_all {
    my ($handle, $data) = @_;
    while (length $data) {
        my $written = syswrite($handle, $data) // return 0;
        substr $data, 0, $written, '';
    }
    return 1;
}

sub read_exactly {
    my ($size, $data) = (shift, '');
    while (length($data) < $size) {
        sysread(STDIN, $data, $size - length($data), length($data)) or return;
    }
    return $data;
}

# A server may listen on the host's own address alone, or on loopback alone.
sub connection {
    my @causes;
    for my $name ($host, '127.0.0.1', '::1') {
        my (undef, $address) = getaddrinfo($name, $port, { socktype => SOCK_STREAM });
        next if !$address;
        socket(my $socket, $address->{family}, SOCK_STREAM, 0) or next;
        return $socket if connect $socket, $address->{addr};
        push @causes, $!{ECONNREFUSED} ? 'refused' : "$!";
        last if $!{ETIMEDOUT};    # Something listens there, and takes no more
    }
    my ($cause) = ((grep { $_ eq 'refused' } @causes), @causes, 'it has no address');
    write_all(\*STDOUT, "$cause\n");
    exit 1;
}

my $socket = connection();
setsockopt $socket, IPPROTO_TCP, TCP_NODELAY, 1;
my $sender = $$;
my $receiver = fork // die "fork: $!\n";
if (!$receiver) {
    write_all(\*STDOUT, "connected\n");
    while (defined sysread $socket, my $data, 65536) {
        write_all(\*STDOUT, pack 'N/a*', $data) or last;
        exit if $data eq '';
    }
    kill 'KILL', $sender;
    exit;
}

while (defined(my $header = read_exactly(4))) {
    my $data = read_exactly(unpack 'N', $header) // last;
    next if $data eq '' ? shutdown($socket, SHUT_WR) : write_all($socket, $data);
    # The peer has gone, but what it sent before must still arrive.
    wait;
    exit;
}
kill 'KILL', $receiver;
wait;
