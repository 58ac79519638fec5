# The cards behind a node's devices. A device is a whole card, or a MIG slice of one.
package Cards;
use strict;
use warnings;
use List::Util qw(first min sum0);

# The lab's Go code has the same pattern.
my $slice = qr/^(?:(.*)[_-])?((?:(\d)c\.)?([1-7])g\.(\d+)gb(?:[+-][a-z.]+)?)\z/i;

# of(TYPE...) returns a hash for each card: its type, the lowest minor of its devices, and its slices.
# The largest slices come first, and each goes on the first card of its model that has room.
sub of {
    my @types = @_;
    my (@cards, @slices);
    for my $minor (0 .. $#types) {
        if ($types[$minor] =~ $slice) { push @slices, { minor => $minor, card => $1 // 'a100', profile => lc $2, size => $3 // $4, memory => 1024 * $5 } }
        else                          { push @cards, { minor => $minor, type => $types[$minor], slices => [] } }
    }
    my @cut;
    for my $new (sort { $b->{size} <=> $a->{size} || $a->{minor} <=> $b->{minor} } @slices) {
        my $room = ($new->{card} =~ /a30(?![0-9])/i ? 4 : 7) - $new->{size};
        my $card = first { $_->{type} eq $new->{card} && $room >= sum0 map { $_->{size} } @{ $_->{slices} } } @cut;
        push @cut, $card = { type => $new->{card}, minor => $new->{minor} } if !$card;
        $new->{instance} = push @{ $card->{slices} }, $new;
        $card->{minor}   = min($card->{minor}, $new->{minor});
    }
    my @all = sort { $a->{minor} <=> $b->{minor} } @cards, @cut;
    return @all;
}

1;
