# Carries a batch job's tasks to its other hosts. It is Perl because a shell cannot listen, and uses only what perl-base has.
#
#   gather ADDRESS PORT HOSTS   on the first host: prints where each other host listens, and then keeps them in the job
#   serve ADDRESS PORT RANK     on each other host: reports to the first, and runs tasks until that hangs up;
#                               the job's starting variables are on descriptor 3
#   run ADDRESS PORT PID        stands in for one task on such a host; the request is on descriptor 3, and
#                               the job's starting variables are those of the process PID
#
# A message is a letter for its kind, a length and that many bytes.
use strict;
use IO::Select;
use IO::Socket::IP;
use IPC::Open2;
use POSIX qw(WNOHANG _exit);

my ($spool, $attempt, $mode, $address, $port, $number) = @ARGV;
# In seconds. A host may have a large image to pull before it starts.
my ($HANDSHAKE_LIMIT, $GATHER_LIMIT) = (20, 3600);
my ($NONCE_BYTES, $PROOF_BYTES, $MAX_STRANGERS) = (16, 94, 512);
# The secret of the latest handshake, and the connections whose callers have not yet proved themselves.
my ($session, @strangers);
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

sub nonce {
  open my $random, '<', '/dev/urandom' or die "$!\n";
  read_bytes($random, $NONCE_BYTES);
}

# Each end proves that it has the job's key, without showing it. The proofs cover both ends' addresses, so that a program
# that took the port first cannot pass them on and sit between the two. crypt is the only hash that perl-base has.
# Returns the caller's proof and the listener's.
sub proofs {
  my ($peer, $calls, $mine, $theirs) = @_;
  open my $key, '<', "$spool/key" or die "$!\n";
  my @ends = (
    join(' ', unpack('H*', $mine), $peer->sockhost, $peer->sockport),
    join(' ', unpack('H*', $theirs), $peer->peerhost, $peer->peerport));
  $session = join ' ', read_all($key), $attempt, $calls ? @ends : reverse @ends;
  my @proofs = map { crypt "$_ $session", '$6$weft$' } qw(caller listener);
  length $proofs[0] == $PROOF_BYTES or die "this perl's crypt has no SHA-512\n";
  @proofs;
}

# Shows that a task is the one that was sent on this connection. Unlike SHA-256, SHA-384 of a secret and a text cannot be
# extended to a longer text without the secret.
sub seal {
  my $hasher = open2(my $from, my $to, 'sha384sum');
  write_bytes($to, pack 'N/a*', $_) for $session, @_;
  close $to;
  my $digest = read_bytes($from, 96);
  waitpid $hasher, 0;
  $digest;
}

sub call {
  my $peer = IO::Socket::IP->new(PeerHost => $_[0], PeerPort => $_[1], Timeout => $HANDSHAKE_LIMIT)
    or die "cannot reach $_[0] on port $_[1]: $@\n";
  local $SIG{ALRM} = sub { die "the other host is silent\n" };
  alarm $HANDSHAKE_LIMIT;
  write_bytes($peer, my $mine = nonce());
  my ($given, $due) = proofs($peer, 1, $mine, read_bytes($peer, $NONCE_BYTES));
  write_bytes($peer, $given);
  read_bytes($peer, $PROOF_BYTES) eq $due or die "the other end is not of this job\n";
  alarm 0;
  $peer;
}

# Returns a caller that has proved itself, or nothing within a second. It waits for no one caller and starts no process,
# so an idle connection costs only a descriptor, until newer ones push it out.
sub admit {
  my ($listener) = @_;
  @strangers = grep { $_->{peer} && time - $_->{since} <= $HANDSHAKE_LIMIT } @strangers;
  my %ready = map { fileno $_ => 1 } IO::Select->new($listener, map { $_->{peer} } @strangers)->can_read(1);
  for my $stranger (grep { $ready{ fileno $_->{peer} } } @strangers) {
    my $missing = $NONCE_BYTES + $PROOF_BYTES - length $stranger->{said};
    my $got = sysread $stranger->{peer}, $stranger->{said}, $missing, length $stranger->{said};
    next if $got && $got < $missing;
    my $peer = delete $stranger->{peer};
    next unless $got;
    my ($theirs, $proof) = unpack "a$NONCE_BYTES a*", $stranger->{said};
    my ($due, $given) = proofs($peer, 0, $stranger->{nonce}, $theirs);
    return $peer if $proof eq $due && syswrite $peer, $given;
  }
  my $peer = $ready{ fileno $listener } && $listener->accept or return;
  syswrite $peer, my $mine = nonce();
  push @strangers, { peer => $peer, nonce => $mine, said => '', since => time };
  shift @strangers if @strangers > $MAX_STRANGERS;
  return;
}

# Takes NAME=VALUE pairs, each ended by a zero byte, and maps each name to its pair.
sub by_name { map { (split /=/)[0] => $_ } split /\0/, $_[0] }

# Returns a task's request with a function applied to each of its variables. task_request in common.sh gives the layout.
sub map_variables {
  my ($request, $change) = @_;
  my @fields = $request =~ /([^\0]*)\0/g;
  my @variables = splice @fields, 5 + $fields[4];
  join '', map { "$_\0" } @fields, map { $change->() } @variables;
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
    my $peer = admit($listener) or next;
    eval {
      my (undef, $hello) = hear($peer);
      my ($rank, $listens) = split ' ', $hello;
      $hosts{$rank} = [$peer->peerhost, $listens];
      # The end that closes first keeps its port for a minute.
      IO::Select->new($peer)->can_read($HANDSHAKE_LIMIT);
    };
  }
  close $listener;
  @strangers = ();
  my @held = map { call(@{ $hosts{$_} }) } 1 .. $number - 1;
  tell_peer($_, 'H') for @held;
  $SIG{TERM} = 'IGNORE';
  write_bytes(\*STDOUT, join '', map { "@{ $hosts{$_} }\n" } 1 .. $number - 1);
  sleep while 1;
}

sub serve {
  open my $variables, '<&=', 3 or die "$!\n";
  my %starting = by_name(read_all($variables));
  close $variables;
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
  $SIG{VTALRM} = sub { exit 0 };
  # A checkpoint's signal may come to this process too, and must not end it. No checkpoint can name VTALRM.
  $SIG{$_} = sub { } for qw(ALRM HUP INT QUIT USR1 USR2);
  while (1) {
    1 while waitpid(-1, WNOHANG) > 0;
    my $peer = admit($listener) or next;
    next if fork // next;
    @strangers = ();
    my ($kind, $request) = eval { hear($peer) } or _exit 0;
    if ($kind eq 'H') {
      eval { hear($peer) };
      kill VTALRM => $server;
    } else {
      my ($input, $seal) = map { (hear($peer))[1] } 1, 2;
      $seal eq seal($request, $input) or die "a task was changed on its way here, and is not run\n";
      run_here($peer, map_variables($request, sub { /=/ ? $_ : $starting{$_} // () }), $input, \$stopping);
    }
    _exit 0;
  }
}

sub run_here {
  my ($peer, $request, $input_bytes, $stopping) = @_;
  open my $input, '+>', "$spool/input.$$" and unlink "$spool/input.$$" or die "$!\n";
  write_bytes($input, $input_bytes);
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
  open my $given, '<&=', 3 or die "$!\n";
  open my $variables, '<', "/proc/$number/environ" or die "cannot read the job's starting variables: $!\n";
  # Secrets stay off the network: of a variable that still has its starting value, only the name is sent.
  my %names = reverse by_name(read_all($variables));
  my ($request, $input) = (map_variables(read_all($given), sub { $names{$_} // $_ }), read_all(\*STDIN));
  my $peer = call($address, $port);
  tell_peer($peer, @$_) for [T => $request], [I => $input], [M => seal($request, $input)];
  $SIG{$_} = sub { tell_peer($peer, 'S', $_[0]) unless -e "$spool/direct.$_[0]" } for qw(INT HUP USR1 USR2);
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
