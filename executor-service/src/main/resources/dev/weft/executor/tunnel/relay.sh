#!/bin/sh
# Joins standard input and output to a TCP port, with whichever program the image has. It runs inside a container, and
# ends when the server has no more to send.
#
#   relay.sh PORT ADDRESS...   the first address that answers is used

if command -v python3 >/dev/null; then
  exec python3 -I -S -c '
import os, socket, sys, threading
for address in sys.argv[2:]:
    try:
        server = socket.create_connection((address, int(sys.argv[1])))
        break
    except OSError as failure:
        problem = str(failure)
else:
    sys.exit(problem)
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
def send():
    try:
        for data in iter(lambda: os.read(0, 65536), b""):
            server.sendall(data)
        server.shutdown(socket.SHUT_WR)
    except OSError:
        pass
threading.Thread(target=send, daemon=True).start()
try:
    for data in iter(lambda: server.recv(65536), b""):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
except OSError:
    sys.exit(1)
' "$@"
elif command -v perl >/dev/null; then
  # shellcheck disable=SC2016 # The variables are Perl's.
  PERL_BADLANG=0 exec perl -C0 -MIO::Socket::IP -MSocket=IPPROTO_TCP,TCP_NODELAY -e '
my ($port, $server) = shift;
$server ||= IO::Socket::IP->new(PeerHost => $_, PeerPort => $port, GetAddrInfoFlags => 0) for @ARGV;
$server or die "$@\n";
setsockopt $server, IPPROTO_TCP, TCP_NODELAY, 1;
$| = 1;
defined(my $sender = fork) or die "$!\n";
my ($data, $count);
if (!$sender) {
    print $server $data while sysread STDIN, $data, 65536;
    shutdown $server, 1;
    exit;
}
print $data while $count = sysread $server, $data, 65536;
kill "KILL", $sender;
exit !defined $count;
' "$@"
elif command -v nc >/dev/null; then
  exec nc "$2" "$1"
fi
echo "the image has none of python3, perl and nc, and needs one to forward a port" >&2
exit 127
