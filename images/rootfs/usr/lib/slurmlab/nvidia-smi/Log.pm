# The output of -q, as text and as XML.
package Log;
use strict;
use warnings;

my $notice = "This is slurmlab's stand-in for nvidia-smi. Its GPUs are fake, and its values are fixed.";

# An item is [TAG, LABEL, VALUE], where VALUE is text or a list of items. The outer ones add the word by which -d chooses them.
sub items {
    my ($gpu) = @_;
    my $v = $gpu->{values};
    my $shown = sub { defined $v->{ $_[0] } ? join ' ', $v->{ $_[0] }, Fields::unit($_[0]) || () : 'N/A' };
    my $hex = sub { substr $v->{"pci.$_[0]"}, 2 };
    my $mode = sub { [ map { [ "${_}_$_[0]", ucfirst, $v->{"$_[0].mode.$_"} ] } qw(current pending) ] };
    my $clocks = sub {
        return [
            [ graphics_clock => 'Graphics', $shown->("clocks.$_[0].graphics") ],
            [ sm_clock       => 'SM',       $shown->("clocks.$_[0].sm") ],
            [ mem_clock      => 'Memory',   $shown->("clocks.$_[0].memory") ],
            [ video_clock    => 'Video',    $shown->('clocks.current.video') ],
        ];
    };
    my @errors = map { [ lc s/ /_/r, $_, 0 ] } map { ("$_ Correctable", "$_ Uncorrectable") } qw(SRAM DRAM);
    my $index  = 0;
    my @slices = map {
        [ mig_device => 'MIG Device', [
            [ index               => 'Index',               $index++ ],
            [ gpu_instance_id     => 'GPU Instance ID',     $_->{instance} ],
            [ compute_instance_id => 'Compute Instance ID', 0 ],
            [ fb_memory_usage => 'FB Memory Usage', [ [ total => 'Total', "$_->{memory} MiB" ], [ used => 'Used', '0 MiB' ], [ free => 'Free', "$_->{memory} MiB" ] ] ],
        ] ]
    } @{ $gpu->{open_slices} };
    return (
        [ product_name         => 'Product Name',         $v->{name} ],
        [ product_brand        => 'Product Brand',        'NVIDIA' ],
        [ product_architecture => 'Product Architecture', $gpu->{model}{architecture} ],
        [ display_mode         => 'Display Mode',         $v->{display_mode} ],
        [ display_active       => 'Display Active',       $v->{display_active} ],
        [ persistence_mode     => 'Persistence Mode',     $v->{persistence_mode} ],
        [ mig_mode             => 'MIG Mode',             $mode->('mig') ],
        (@slices ? [ mig_devices => 'MIG Devices', \@slices ] : ()),
        [ accounting_mode      => 'Accounting Mode',      $v->{'accounting.mode'} ],
        [ serial               => 'Serial Number',        $v->{serial} ],
        [ uuid                 => 'GPU UUID',             $v->{uuid} ],
        [ minor_number         => 'Minor Number',         $gpu->{minor} ],
        [ vbios_version        => 'VBIOS Version',        $v->{vbios_version} ],
        [ pci => 'PCI', [
            [ pci_bus           => 'Bus',           $hex->('bus') ],
            [ pci_device        => 'Device',        $hex->('device') ],
            [ pci_domain        => 'Domain',        $hex->('domain') ],
            [ pci_device_id     => 'Device Id',     $hex->('device_id') ],
            [ pci_bus_id        => 'Bus Id',        $v->{'pci.bus_id'} ],
            [ pci_sub_system_id => 'Sub System Id', $hex->('sub_device_id') ],
            [ pci_gpu_link_info => 'GPU Link Info', [
                [ pcie_gen    => 'PCIe Generation', [ map { [ "${_}_link_gen",   ucfirst, $v->{"pcie.link.gen.$_"} ] } qw(max current) ] ],
                [ link_widths => 'Link Width',      [ map { [ "${_}_link_width", ucfirst, $v->{"pcie.link.width.$_"} . 'x' ] } qw(max current) ] ],
            ] ],
            [ tx_util => 'Tx Throughput', '0 KB/s' ],
            [ rx_util => 'Rx Throughput', '0 KB/s' ],
        ] ],
        [ fan_speed         => 'Fan Speed',         'N/A' ],
        [ performance_state => 'Performance State', $v->{pstate}, 'PERFORMANCE' ],
        [ fb_memory_usage   => 'FB Memory Usage',   [ map { [ $_, ucfirst, $shown->("memory.$_") ] } qw(total reserved used free) ], 'MEMORY' ],
        [ bar1_memory_usage => 'BAR1 Memory Usage', [ map { [ $_, ucfirst, $shown->("memory.$_") ] } qw(total used free) ],          'MEMORY' ],
        [ compute_mode      => 'Compute Mode',      $v->{compute_mode}, 'COMPUTE' ],
        [ utilization => 'Utilization', [ map { [ "${_}_util", ucfirst, $shown->("utilization.$_") ] } qw(gpu memory encoder decoder) ], 'UTILIZATION' ],
        [ ecc_mode    => 'ECC Mode',    $mode->('ecc'), 'ECC' ],
        [ ecc_errors  => 'ECC Errors',  [ map { [ $_, ucfirst, \@errors ] } qw(volatile aggregate) ], 'ECC' ],
        [ temperature => 'Temperature', [
            [ gpu_temp                => 'GPU Current Temp',    "$v->{'temperature.gpu'} C" ],
            [ gpu_temp_max_threshold  => 'GPU Shutdown Temp',   '92 C' ],
            [ gpu_temp_slow_threshold => 'GPU Slowdown Temp',   '89 C' ],
            [ memory_temp             => 'Memory Current Temp', "$v->{'temperature.memory'} C" ],
        ], 'TEMPERATURE' ],
        [ gpu_power_readings => 'GPU Power Readings', [
            [ power_draw => 'Power Draw', $shown->('power.draw') ],    # older drivers' name, which many readers know alone
            [ average_power_draw  => 'Average Power Draw',       $shown->('power.draw.average') ],
            [ instant_power_draw  => 'Instantaneous Power Draw', $shown->('power.draw.instant') ],
            [ current_power_limit => 'Current Power Limit',      $shown->('power.limit') ],
            map { [ "${_}_power_limit", ucfirst() . ' Power Limit', $shown->("power.${_}_limit") ] } qw(default min max),
        ], 'POWER' ],
        [ clocks     => 'Clocks',     $clocks->('current'), 'CLOCK' ],
        [ max_clocks => 'Max Clocks', $clocks->('max'),     'CLOCK' ],
        [ processes  => 'Processes',  [],                   'PIDS' ],
    );
}

sub sections { qw(MEMORY UTILIZATION ECC TEMPERATURE POWER CLOCK COMPUTE PIDS PERFORMANCE) }

sub opening {
    my ($count) = @_;
    return (
        [ timestamp      => 'Timestamp',      scalar localtime ],
        [ driver_version => 'Driver Version', Fields::driver_version() ],
        [ cuda_version   => 'CUDA Version',   Fields::cuda_version() ],
        [ attached_gpus  => 'Attached GPUs',  $count ],
    );
}

# No value needs escaping: a GPU's type has only letters, digits and a few plain marks.
sub elements {
    my ($indent, @items) = @_;
    return join '', map {
        my ($tag, undef, $value) = @$_;
        "$indent<$tag>" . (ref $value ? "\n" . elements("\t$indent", @$value) . $indent : $value) . "</$tag>\n";
    } @items;
}

sub xml {
    my @gpus = @_;
    return qq(<?xml version="1.0" ?>\n<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">\n<!-- $notice -->\n<nvidia_smi_log>\n),
      elements("\t", opening($gpus[0]{count})),
      (map { qq(\t<gpu id="$_->{values}{'pci.bus_id'}">\n) . elements("\t\t", items($_)) . "\t</gpu>\n\n" } @gpus),
      "</nvidia_smi_log>\n";
}

sub lines {
    my ($indent, @items) = @_;
    return map {
        my (undef, $label, $value) = @$_;
        ref $value && @$value ? ("$indent$label\n", lines("    $indent", @$value)) : sprintf "%-42s: %s\n", "$indent$label", ref $value ? 'None' : $value;
    } @items;
}

# text(SECTIONS, GPU...): no section means all.
sub text {
    my ($sections, @gpus) = @_;
    my %wanted = map { ($_ => 1) } @$sections;
    my @opening = lines('', opening($gpus[0]{count}));
    splice @opening, -1, 0, "\n";
    return "\n==============NVSMI LOG==============\n\n", lines('', [ notice => 'Notice', $notice ]), @opening,
      map { ("GPU $_->{values}{'pci.bus_id'}\n", lines('    ', grep { !%wanted || $wanted{ $_->[3] // '' } } items($_)), "\n") } @gpus;
}

1;
