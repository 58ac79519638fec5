# What the well-known GPUs are like.
package Models;
use strict;
use warnings;

my @columns = qw(memory compute_cap architecture watts sm_clock memory_clock pcie_gen device_id nvlinks);
my %models  = (
    k80      => [ 11441,  '3.7',  'Kepler',       149,  875,  2505,  3, '102D', 0 ],
    p100     => [ 16384,  '6.0',  'Pascal',       250,  1328, 715,   3, '15F8', 0 ],
    v100     => [ 16384,  '7.0',  'Volta',        300,  1530, 877,   3, '1DB1', 6 ],
    t4       => [ 15360,  '7.5',  'Turing',       70,   1590, 5001,  3, '1EB8', 0 ],
    a10      => [ 23028,  '8.6',  'Ampere',       150,  1695, 6251,  4, '2236', 0 ],
    a30      => [ 24576,  '8.0',  'Ampere',       165,  1440, 1215,  4, '20B7', 0 ],
    a40      => [ 46068,  '8.6',  'Ampere',       300,  1740, 7251,  4, '2235', 0 ],
    a100     => [ 40960,  '8.0',  'Ampere',       400,  1410, 1215,  4, '20B0', 12 ],
    a6000    => [ 49140,  '8.6',  'Ampere',       300,  2100, 8001,  4, '2230', 0 ],
    l4       => [ 23034,  '8.9',  'Ada Lovelace', 72,   2040, 6251,  4, '27B8', 0 ],
    l40      => [ 46068,  '8.9',  'Ada Lovelace', 300,  2490, 9001,  4, '26B5', 0 ],
    l40s     => [ 46068,  '8.9',  'Ada Lovelace', 350,  2520, 9001,  4, '26B9', 0 ],
    h100     => [ 81559,  '9.0',  'Hopper',       700,  1980, 2619,  5, '2330', 18 ],
    h200     => [ 143771, '9.0',  'Hopper',       700,  1980, 3201,  5, '2335', 18 ],
    gh200    => [ 97871,  '9.0',  'Hopper',       900,  1980, 2619,  4, '2342', 18 ],
    b200     => [ 183359, '10.0', 'Blackwell',    1000, 1965, 3996,  5, '2901', 18 ],
    gb200    => [ 189471, '10.0', 'Blackwell',    1200, 2062, 4000,  4, '2941', 18 ],
    '2080ti' => [ 11264,  '7.5',  'Turing',       250,  2100, 7000,  3, '1E04', 0 ],
    3090     => [ 24576,  '8.6',  'Ampere',       350,  2100, 9751,  4, '2204', 0 ],
    4090     => [ 24564,  '8.9',  'Ada Lovelace', 450,  3105, 10501, 4, '2684', 0 ],
);
my $default = [ 16384, '8.0', 'Ampere', 250, 1410, 1215, 4, '0000', 0 ];

# Sites write one model as a100, A100_80GB or nvidia_a100-sxm4-80gb. Longest first, or l40s would be an l40.
my $names = join '|', sort { length $b <=> length $a } keys %models;

# of(TYPE) returns a hash of the columns.
sub of {
    my $type = lc shift;
    my ($name) = $type =~ /(?<![a-z0-9])(?:nvidia|tesla|geforce|rtx)*($names)(?![0-9])/;
    my %model;
    @model{@columns} = @{ $name ? $models{$name} : $default };
    # A card reports a little less than it is sold with, so only another size counts.
    my ($gib) = $type =~ /.*(?<![a-z0-9])([1-9][0-9]{0,3})gb?(?![a-z0-9])/;
    $model{memory} = $gib * 1024 if $gib && abs($gib * 1024 / $model{memory} - 1) > 0.1;
    return \%model;
}

1;
