# The values of an idle GPU, under the names that --query-gpu takes.
package Fields;
use strict;
use warnings;
use Digest::SHA qw(sha256_hex);
use POSIX qw(strftime);
use Time::HiRes qw(gettimeofday);

sub driver_version { '570.124.06' }
sub cuda_version   { '12.8' }

my @reasons = qw(applications_clocks_setting sw_power_cap hw_slowdown hw_thermal_slowdown hw_power_brake_slowdown sw_thermal_slowdown sync_boost);

# Each has the name that a header shows for it.
my %aliases = (
    (map { ("gpu_$_" => $_) } qw(name uuid serial)),
    gpu_bus_id => 'pci.bus_id',
    (map { ("clocks.$_" => "clocks.current.$_") } qw(graphics sm memory video)),
    'clocks.gr'      => 'clocks.current.graphics',
    'clocks.mem'     => 'clocks.current.memory',
    'clocks.max.gr'  => 'clocks.max.graphics',
    'clocks.max.mem' => 'clocks.max.memory',
    (map { ("clocks_throttle_reasons.$_" => "clocks_event_reasons.$_") } qw(active gpu_idle), @reasons),
);

sub canonical { $aliases{ $_[0] } // $_[0] }

sub unit {
    local $_ = shift;
    return /^memory\.|^used_gpu_memory\z/ ? 'MiB' : /^utilization\.|^fan\./ ? '%' : /^clocks\./ ? 'MHz' : /power\.(?!management)/ ? 'W' : '';
}

sub timestamp {
    my ($seconds, $micros) = gettimeofday;
    return strftime('%Y/%m/%d %H:%M:%S', localtime $seconds) . sprintf '.%03d', $micros / 1000;
}

# The lab's Go code gives Slurm the same UUIDs.
sub uuid       { join '-', $_[0], unpack 'A8 A4 A4 A4 A12', $_[1] }
sub slice_uuid { uuid(MIG => sha256_hex("$_[0] $_[1] MIG\n")) }

# of(host, minor, index, count, type, model, slices) returns a hash of the values, with no units. One that the GPU lacks is undef.
# Only the index and the count depend on who asks.
sub of {
    my %gpu   = @_;
    my %model = %{ $gpu{model} };
    my $hash  = sha256_hex("$gpu{host} $gpu{minor}\n");
    my $bus   = sprintf '%02X', $gpu{minor} + 1;
    my $mig   = @{ $gpu{slices} };
    my $watts = sub { sprintf '%.2f', $model{watts} * shift };
    return {
        timestamp                => timestamp(),
        driver_version           => driver_version(),
        count                    => $gpu{count},
        index                    => $gpu{index},
        name                     => $gpu{type},
        uuid                     => uuid(GPU => $hash),
        serial                   => sprintf('132%010d', hex substr $hash, 32, 8),
        vbios_version            => '92.00.00.00.01',
        compute_cap              => $model{compute_cap},
        compute_mode             => 'Default',
        pstate                   => 'P0',
        persistence_mode         => 'Enabled',
        'pci.bus_id'             => "00000000:$bus:00.0",
        'pci.domain'             => '0x0000',
        'pci.bus'                => "0x$bus",
        'pci.device'             => '0x00',
        'memory.total'           => $model{memory},
        'memory.free'            => $model{memory},
        'temperature.gpu'        => 30,
        'temperature.memory'     => 32,
        'fan.speed'              => undef,
        'power.management'       => 'Enabled',
        'power.min_limit'        => $watts->(0.5),
        'clocks.current.video'   => 585,
        'clocks_event_reasons.active'   => '0x0000000000000001',
        'clocks_event_reasons.gpu_idle' => 'Active',
        (map { ("clocks_event_reasons.$_" => 'Not Active') } @reasons),
        (map { ($_ => 'Disabled') } qw(display_mode display_active accounting.mode)),
        (map { ("pci.$_" => "0x$model{device_id}10DE") } qw(device_id sub_device_id)),
        (map { ("pcie.link.gen.$_" => $model{pcie_gen}, "pcie.link.width.$_" => 16) } qw(current max)),
        (map { ("memory.$_" => 0) } qw(used reserved)),
        (map { ("utilization.$_" => $mig ? undef : 0) } qw(gpu memory encoder decoder jpeg ofa)),
        (map { ("encoder.stats.$_" => 0) } qw(sessionCount averageFps averageLatency)),
        (map { ($_ => $watts->(0.15)) } qw(power.draw power.draw.average power.draw.instant)),
        (map { ($_ => $watts->(1)) } qw(power.limit enforced.power.limit power.default_limit power.max_limit)),
        (map { ("clocks.current.$_" => 210, "clocks.max.$_" => $model{sm_clock}) } qw(graphics sm)),
        (map { ("clocks.$_.memory" => $model{memory_clock}) } qw(current max)),
        (map { ("ecc.mode.$_" => 'Enabled', "mig.mode.$_" => $mig ? 'Enabled' : 'Disabled') } qw(current pending)),
        (map { ("ecc.errors.$_.volatile.total" => 0, "ecc.errors.$_.aggregate.total" => 0) } qw(corrected uncorrected)),
    };
}

1;
