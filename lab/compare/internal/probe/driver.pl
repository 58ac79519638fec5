# Puts one request after another to the controller. It stays in the lab, with one scontrol, because starting programs is most of a request's cost.
# A message is a length, then strings with a NUL between them.
#   in:  USER OPTION...
#   out: sbatch's exit code and text; and for a job: whether a second passed, scontrol's text, squeue's reason, script, environment
use strict;
use warnings;
use IPC::Open2;
require '/usr/lib/slurmlab/Command.pm';

my ($state, $log, $backfill_seconds, @waker) = @ARGV;
open my $passes, '<', $log or die "$log: $!\n";
open2(my $from_scontrol, my $to_scontrol, 'exec stdbuf -oL scontrol --all 2>&1');
$| = 1;

while (read STDIN, my $length, 4) {
    read STDIN, my $request, unpack 'N', $length;
    print pack 'N/a', join "\0", ask(split /\0/, $request, -1);
}

sub ask {
    my ($user, @options) = @_;
    my $began = time;
    my ($code, $said) = run($user, qw(sbatch --parsable --wrap=true), @options);
    my ($id) = $said =~ /^(\d+)(?:;\S*)?\n\z/m;
    return ($code, $said) if $code || !$id;
    my @files = map { slurp("$state/hash.@{[$id % 10]}/job.$id/$_") } qw(script environment);
    my $shown = decision($id);
    my (undef, $reasons) = $shown =~ /^   JobState=PENDING Reason=\S*_/m ? run('', qw(squeue -h -a -t pending -S i -o %r -j), $id) : ();
    forget($id);
    return (0, $said, time == $began ? '' : 'passed', $shown, ($reasons // '') =~ /(.*)/, $files[0] =~ tr/\0//dr, $files[1]);
}

# Returns when the job has its nodes, or two passes of the scheduler in a row have left it the same.
# One would not do: the reason that a job gets at submission, or from backfill, may not be the one that it keeps.
sub decision {
    my ($id) = @_;
    my ($backfilled, $last, $steady) = (time + $backfill_seconds, '', 0);
    while (1) {
        await_pass($steady ? -s $log : wake());
        my $shown = show($id);
        return $shown if $shown !~ /^   JobState=PENDING/m;
        my $now = join ',', sort $shown =~ /^   (JobState=\S+ Reason=\S+)/mg;
        ($steady, $last) = ($now eq $last, $now);
        # The main scheduler passes over some jobs, and only backfill shortens one. It runs each second, and cannot be woken.
        my $needs_backfill = $shown =~ /\AJobId=\d+ HetJobId=| TimeMin=\d|JobState=PENDING Reason=None/;
        return $shown if $steady && (!$needs_backfill || time > $backfilled);
    }
}

# Runs the waker, and gives the length of the scheduler's log just before its end.
sub wake {
    my ($code, $said) = run('', 'salloc', @waker, qw(stat -c %s), $log);
    return !$code && $said =~ /^(\d+)$/m ? $1 : -s $log;
}

# A pass writes that line while it holds the lock on the jobs, so a later question sees all that it did.
sub await_pass {
    my $text = '';
    sysseek $passes, shift, 0;
    await(sub { sysread $passes, $text, 1 << 20, length $text; $text =~ /Running job scheduler/ });
}

sub forget {
    my ($id) = @_;
    my ($code, $said) = run('', qw(scancel --quiet), $id);
    die "scancel: $said" if $code;
    await(sub { show($id, 'gone') !~ /^   JobState=(PENDING|CONFIGURING|RUNNING|COMPLETING|STAGE_OUT)/m });
}

sub show {
    my ($id, $may_be_gone) = @_;
    print $to_scontrol "show job $id\nversion\n";
    my $text = '';
    while (1) {
        my $line = readline($from_scontrol) // die "scontrol ended: $text\n";
        next if $line =~ s/^scontrol: (?:(show job \d+|version)\n)?// && $1;    # its prompt, and the echo
        last if $line =~ /^slurm\S* \d+\.\d+/;
        $text .= $line;
    }
    return $text if $text =~ /^JobId=/m || $may_be_gone && $text =~ /Invalid job id/;
    die "scontrol: $text\n";
}

# run(USER, COMMAND...) gives the exit status, and both streams as one.
sub run {
    my ($user, @command) = @_;
    my $pid = open(my $out, '-|') // die "fork: $!\n";
    if (!$pid) {
        open STDIN, '<', '/dev/null';
        open STDERR, '>&', \*STDOUT;
        Command::become($user, '/shared', '--', @command);
    }
    my $said = join '', readline $out;
    close $out;
    return ($?, $said =~ tr/\0//dr);
}

sub slurp {
    open my $file, '<', shift or return '';
    return join '', readline $file;
}

# Go sets the time limit.
sub await {
    my ($holds, $pause) = (shift, 0.0005);
    select undef, undef, undef, $pause = $pause < 0.02 ? 1.5 * $pause : $pause until $holds->();
}
