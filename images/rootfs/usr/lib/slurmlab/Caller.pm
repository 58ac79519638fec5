# Gives a host command what a process inherits from its caller: limits, umask, niceness, ignored signals and time zone.
package Caller;
use strict;
use warnings;
require '/usr/lib/slurmlab/Command.pm';
require '/usr/lib/slurmlab/Kernel.pm';

# run_as(SETTINGS, USER, FOLDER, [NAME=VALUE...], '--', COMMAND...) does not return.
sub run_as {
    my ($settings, @request) = @_;
    # The caller's PATH may lead to another sbatch, in a shared folder.
    my @own_folders = split /:/, $ENV{PATH};
    my @argv        = Command::assume(@request);
    my ($program)   = grep { -f && -x _ } map { "$_/$argv[0]" } @own_folders or Command::fail(127, "$argv[0]: command not found");

    keep_zone($settings->{zone_rule});
    umask $settings->{umask};
    setpriority 0, 0, $settings->{nice} if $settings->{nice} > 0;
    $SIG{$_} = 'DEFAULT' for qw(CHLD HUP PIPE TTOU);
    $SIG{$_} = 'IGNORE' for grep { exists $SIG{$_} } split ' ', $settings->{ignored};
    Kernel::lower_limit(split /:/) for split ' ', $settings->{limits};
    Command::execute($program, @argv);
}

# A zone's file ends with its present rule. The caller's stands in for a name that the image lacks, or has for another rule.
sub keep_zone {
    my ($rule) = @_;
    return if $rule eq '';
    local $/;
    my $file;
    $ENV{TZ} = $rule if !open($file, '<', '/usr/share/zoneinfo/' . $ENV{TZ} =~ s/^://r) || readline($file) !~ /\n\Q$rule\E\n\z/;
}

# Numbers differ between systems, but for those that have no name.
sub signal_name {
    my ($number) = @_;
    require Config;
    no warnings 'once';
    return $number < 32 ? (split ' ', $Config::Config{sig_name})[$number] : $number;
}

1;
