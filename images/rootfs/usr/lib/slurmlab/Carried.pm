# The files of a host command that the lab cannot see: copies in a folder that stands for the caller's root.
# What the command adds to that folder goes back to the caller.
package Carried;
use strict;
use warnings;

# new(USER, SETTINGS, SEND, [PATH, MODE, TIME, DATA]...): a path that ends with a slash is a folder.
sub new {
    my ($class, $user, $settings, $send, @files) = @_;
    my $self = bless { send => $send, follows => $settings->{follow}, root => @files ? $settings->{root} : undef, folders => {} }, $class;
    my (undef, undef, $uid, $gid) = getpwnam $user or return $self;    # The command's start tells of that.
    for (@files) {
        my ($path, $mode, $time, $data) = ($self->{root} . $_->[0], @$_[1 .. 3]);
        while ($path =~ m{(?<=.)/}g) {
            my $folder = substr $path, 0, $-[0];
            chown $uid, $gid, $folder if mkdir $folder, 0700;
        }
        if ($path =~ m{/\z}) {
            $self->{folders}{$path} = 1;
            next;
        }
        my $file;
        open $file, '>', $path and print {$file} $data and close $file or die "cannot store a copy of $_->[0]: $!\n";
        chown $uid, $gid, $path;
        chmod $mode, $path;
        utime $time, $time, $path;
        $self->{given}{$path} = 1;
    }
    return $self;
}

# follow is for a command whose files only grow, and may be read while it runs.
sub follow { $_[0]->send_new if $_[0]{follows} }

sub send_new {
    my ($self) = @_;
    for my $folder (keys %{ $self->{folders} }) {
        opendir my $entries, $folder or next;
        for my $path (grep { !$self->{given}{$_} && !-l && -f _ } map { "$folder$_" } readdir $entries) {
            open my $file, '<', $path or die "$path: $!\n";
            sysseek $file, $self->{sent}{$path} // 0, 0;
            my ($mode, $size) = (stat $file)[2, 7];
            while (($self->{sent}{$path} // -1) < $size) {
                my $got = sysread($file, my $data, 1 << 20) // die "$path: $!\n";
                $self->{send}->('wrote', substr($path, length $self->{root}), $mode & 0777, $data);
                $self->{sent}{$path} += $got;
                last if !$got;
            }
        }
    }
}

sub finish {
    $_[0]->send_new;
    $_[0]->remove;
}

sub remove { system 'rm', '-rf', '--one-file-system', '--', $_[0]{root} if $_[0]{root} }

1;
