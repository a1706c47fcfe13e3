# Carries a batch job's tasks to its other hosts. It is Perl because a shell cannot listen, and uses only what perl-base has.
#
#   gather ADDRESS PORT HOSTS   on the first host: prints where each other host listens, and then keeps them in the job
#   serve ADDRESS PORT RANK     on each other host: reports to the first, and runs tasks until that hangs up
#   run ADDRESS PORT            stands in for one task on such a host; the request is on descriptor 3
#
# A message is a letter for its kind, a length and that many bytes.
use strict;
use IO::Select;
use IO::Socket::IP;
use POSIX qw(WNOHANG _exit);

my ($spool, $attempt, $mode, $address, $port, $number) = @ARGV;
# In seconds. A host may have a large image to pull before it starts.
my ($HANDSHAKE_LIMIT, $GATHER_LIMIT) = (20, 3600);
$SIG{PIPE} = sub { };

sub read_all { my ($file) = @_; local $/; scalar(<$file>) // '' }

sub read_bytes {
  my ($from, $count) = @_;
  my $bytes = '';
  while (length $bytes < $count) {
    my $got = sysread $from, $bytes, $count - length $bytes, length $bytes;
    die "the connection was lost\n" unless $got || !defined $got && $!{EINTR};
  }
  $bytes;
}

sub write_bytes {
  my ($to, $bytes) = @_;
  for (my $at = 0; $at < length $bytes;) {
    $at += syswrite($to, $bytes, 65536, $at) // ($!{EINTR} ? 0 : die "cannot write: $!\n");
  }
}

sub tell_peer { write_bytes($_[0], pack 'a N/a*', $_[1], $_[2] // '') }

sub hear {
  my ($kind, $length) = unpack 'a N', read_bytes($_[0], 5);
  ($kind, read_bytes($_[0], $length));
}

# Each end proves that it has the job's key, without showing it. The proofs cover both ends' addresses, so that a program
# that took the port first cannot pass them on and sit between the two. crypt is the only hash that perl-base has.
sub authenticate {
  my ($peer, $calls) = @_;
  local $SIG{ALRM} = sub { die "the other host is silent\n" };
  alarm $HANDSHAKE_LIMIT;
  open my $key, '<', "$spool/key" and open my $random, '<', '/dev/urandom' or die "$!\n";
  my $mine = read_bytes($random, 16);
  write_bytes($peer, $mine);
  my @ends = (
    join(' ', unpack('H*', $mine), $peer->sockhost, $peer->sockport),
    join(' ', unpack('H*', read_bytes($peer, 16)), $peer->peerhost, $peer->peerport));
  my $secret = read_all($key) . " $attempt";
  my ($given, $due) = map { crypt "$secret @$_", '$6$weft$' } [!!$calls, @ends], [!$calls, reverse @ends];
  $due =~ /^\$6\$/ or die "this perl's crypt has no SHA-512\n";
  write_bytes($peer, $given) if $calls;
  read_bytes($peer, length $due) eq $due or die "the other end is not of this job\n";
  write_bytes($peer, $given) unless $calls;
  alarm 0;
  $peer;
}

sub call {
  authenticate(
    IO::Socket::IP->new(PeerHost => $_[0], PeerPort => $_[1], Timeout => $HANDSHAKE_LIMIT)
      || die("cannot reach $_[0] on port $_[1]: $@\n"), 1);
}

sub listen_on { IO::Socket::IP->new(LocalHost => $_[0], LocalPort => $_[1], Listen => 1024, ReuseAddr => 1) }

# Says once what is awaited, since a firewall would otherwise look like a hang.
sub still_waiting {
  my $waited = time - $^T;
  die "gave up waiting for $_[0]\n" if $waited > $GATHER_LIMIT;
  our $noted;
  warn "sbatch: still waiting for $_[0]\n" if $waited > 60 && !$noted++;
}

# The job's rendezvous port is closed again before the script starts, since the script's own programs meet there.
sub gather {
  my $listener = listen_on($address, $port) || listen_on('0.0.0.0', $port) or die "cannot listen on port $port: $@\n";
  my %hosts;
  while (keys %hosts < $number - 1) {
    still_waiting("the job's other hosts to call $address on port $port");
    my $peer = IO::Select->new($listener)->can_read(1) && $listener->accept or next;
    eval {
      my (undef, $hello) = hear(authenticate($peer, 0));
      my ($rank, $listens) = split ' ', $hello;
      $hosts{$rank} = [$peer->peerhost, $listens];
      # The end that closes first keeps its port for a minute.
      IO::Select->new($peer)->can_read($HANDSHAKE_LIMIT);
    };
    alarm 0;
  }
  close $listener;
  my @held = map { call(@{ $hosts{$_} }) } 1 .. $number - 1;
  tell_peer($_, 'H') for @held;
  $SIG{TERM} = 'IGNORE';
  write_bytes(\*STDOUT, join '', map { "@{ $hosts{$_} }\n" } 1 .. $number - 1);
  sleep while 1;
}

sub serve {
  my $first;
  until ($first = eval { call($address, $port) }) {
    alarm 0;
    still_waiting("the job's first host: $@" =~ s/\n//r);
    select undef, undef, undef, 0.2;
  }
  my $listener = listen_on($first->sockhost, 0) or die "cannot listen: $@\n";
  tell_peer($first, 'R', "$number " . $listener->sockport);
  close $first;
  my ($server, $stopping) = ($$, 0);
  # Weft signals the tasks itself when it stops the job, and their last output must still get through.
  $SIG{TERM} = sub { $stopping = 1 };
  $SIG{USR1} = sub { exit 0 };
  while (1) {
    1 while waitpid(-1, WNOHANG) > 0;
    my $peer = IO::Select->new($listener)->can_read(1) && $listener->accept or next;
    next if fork // next;
    my ($kind, $request) = eval { hear(authenticate($peer, 0)) } or _exit 0;
    if ($kind eq 'H') {
      eval { hear($peer) };
      kill USR1 => $server;
    } else {
      run_here($peer, $request, \$stopping);
    }
    _exit 0;
  }
}

sub run_here {
  my ($peer, $request, $stopping) = @_;
  open my $input, '+>', "$spool/input.$$" and unlink "$spool/input.$$" or die "$!\n";
  write_bytes($input, (hear($peer))[1]);
  sysseek $input, 0, 0;
  my (%reads, %writes);
  pipe $reads{$_}, $writes{$_} or die "$!\n" for qw(O E);
  my ($from_here, $to_task);
  { local $^F = 1000; pipe $from_here, $to_task or die "$!\n" }
  my $task = fork // die "$!\n";
  if (!$task) {
    setpgrp;
    close $to_task;
    open STDIN, '<&', $input and open STDOUT, '>&', $writes{O} and open STDERR, '>&', $writes{E};
    exec "$spool/task", fileno $from_here or _exit 1;
  }
  close $_ for $from_here, values %writes;
  my %kinds = map { fileno $reads{$_} => $_ } keys %reads;
  my $ready = IO::Select->new($peer, values %reads);
  eval {
    write_bytes($to_task, $request);
    close $to_task;
    my $status;
    while (1) {
      if (!defined $status && waitpid($task, WNOHANG) > 0) {
        $status = $?;
        kill KILL => -$task unless $$stopping;
      }
      my @ready = $ready->can_read(defined $status ? 0 : 0.05);
      last if defined $status && !@ready;
      for my $from (@ready) {
        if ($from == $peer) {
          kill((hear($peer))[1], -$task);
        } elsif (sysread $from, my $bytes, 65536) {
          tell_peer($peer, $kinds{ fileno $from }, $bytes);
        } else {
          $ready->remove($from);
        }
      }
    }
    tell_peer($peer, 'X', $status & 127 ? 128 + ($status & 127) : $status >> 8);
  };
  kill KILL => -$task unless $$stopping;
}

sub run {
  open my $request, '<&=', 3 or die "$!\n";
  my $peer = call($address, $port);
  tell_peer($peer, 'T', read_all($request));
  tell_peer($peer, 'I', read_all(\*STDIN));
  $SIG{$_} = sub { tell_peer($peer, 'S', $_[0]) } for qw(INT HUP USR1 USR2);
  # As in srun.sh, a task is not signalled twice when Weft stops the job.
  $SIG{TERM} = sub { select undef, undef, undef, 0.2; tell_peer($peer, 'S', 'TERM') unless -e "$spool/stopping" };
  while (1) {
    my ($kind, $bytes) = hear($peer);
    exit $bytes if $kind eq 'X';
    write_bytes($kind eq 'O' ? \*STDOUT : \*STDERR, $bytes);
  }
}

my %modes = (check => sub { }, gather => \&gather, serve => \&serve, run => \&run);
eval { $modes{$mode}->(); 1 } and exit 0;
print STDERR $mode eq 'run' ? "srun: error: $address: $@" : "sbatch: error: $@";
exit 1;
