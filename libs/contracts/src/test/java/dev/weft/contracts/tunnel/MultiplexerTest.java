package dev.weft.contracts.tunnel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Real sockets at both ends, and between them a link that cuts the frames anywhere. */
@Timeout(60)
class MultiplexerTest {

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final BlockingQueue<Socket> accepted = new LinkedBlockingQueue<>();
    private final Multiplexer client = Multiplexer.ofClient();
    private final Multiplexer host =
            Multiplexer.ofHost(MultiplexerTest::freeSlot, channel -> channel.carry(endOf(accepted::add)));

    private record Connection(Socket browser, Socket server) {}

    @BeforeEach
    void link() {
        threads.execute(() -> pump(client, host));
        threads.execute(() -> pump(host, client));
    }

    @AfterEach
    void close() {
        client.close();
        host.close();
        threads.shutdownNow();
    }

    @Test
    void connectionsSideBySideKeepTheirBytesAndEachDirectionEndsByItself() throws Exception {
        List<Future<?>> checks = new ArrayList<>();
        for (int seed = 0; seed < 8; seed++) {
            Connection connection = connect();
            byte[] request = random(seed, 1_500_000);
            checks.add(threads.submit(() -> send(connection.browser(), request)));
            checks.add(threads.submit(() -> send(connection.server(), read(connection.server()))));
            checks.add(
                    threads.submit(() -> assertThat(read(connection.browser())).isEqualTo(request)));
        }
        for (Future<?> check : checks) {
            check.get();
        }
    }

    @Test
    void aConnectionThatNobodyReadsHoldsUpNoOtherAndLosesNothing() throws Exception {
        Connection stalled = connect();
        byte[] download = random(1, 30_000_000);
        Future<?> sending = threads.submit(() -> send(stalled.server(), download));

        Connection other = connect();
        byte[] page = random(2, 30_000_000);
        Future<?> sendingPage = threads.submit(() -> send(other.server(), page));
        assertThat(Arrays.equals(read(other.browser()), page)).isTrue();
        sendingPage.get();

        assertThat(sending).isNotDone();
        assertThat(Arrays.equals(read(stalled.browser()), download)).isTrue();
    }

    @Test
    void aResetIsNotPassedOnAsAnEnd() throws Exception {
        Connection connection = connect();
        connection.server().setSoLinger(true, 0);
        connection.server().close();

        assertThatThrownBy(() -> read(connection.browser())).isInstanceOf(SocketException.class);
    }

    @Test
    void aBrowserThatLeavesADownloadFreesTheServer() throws Exception {
        Connection connection = connect();
        connection.browser().close();

        assertThatThrownBy(() -> {
                    while (true) {
                        connection.server().getOutputStream().write(new byte[65_536]);
                    }
                })
                .isInstanceOf(SocketException.class);
    }

    @Test
    void whenTheTunnelEndsAWholeReplyIsDeliveredAndAnOpenConnectionIsReset() throws Exception {
        Connection open = connect();
        Connection answered = connect();
        byte[] reply = random(3, 500_000);
        send(answered.server(), reply);
        assertThat(read(answered.browser())).isEqualTo(reply);

        host.close();

        assertThatThrownBy(() -> read(open.browser())).isInstanceOf(SocketException.class);
        assertThat(answered.browser().getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void aHostBuffersNoMoreThanAWindowAndTakesNoOtherBytes() throws IOException {
        var never = new Semaphore(0);
        try (Multiplexer unread =
                Multiplexer.ofHost(MultiplexerTest::freeSlot, channel -> never.acquireUninterruptibly())) {
            unread.incoming().write(frame(Multiplexer.OPEN, 0));
            byte[] data = frame(Multiplexer.DATA, Multiplexer.MAX_DATA_BYTES);
            for (int frames = 0; frames < 8; frames++) {
                unread.incoming().write(data);
            }
            assertThatThrownBy(() -> unread.incoming().write(data)).isInstanceOf(ProtocolException.class);
        } finally {
            never.release();
        }
        assertThatThrownBy(() -> host.incoming().write("GET / HTTP/1.1".getBytes(UTF_8)))
                .isInstanceOf(ProtocolException.class);
    }

    @Test
    void aChannelWithoutASlotIsResetBeforeItIsServed() throws Exception {
        var free = new Semaphore(0);
        var served = new Semaphore(0);
        Supplier<Optional<Runnable>> slots = () -> free.tryAcquire() ? Optional.of(free::release) : Optional.empty();
        try (Multiplexer limited = Multiplexer.ofHost(slots, channel -> served.release())) {
            limited.incoming().write(frame(Multiplexer.OPEN, 0));
            assertThat(limited.outgoing().readNBytes(9)).isEqualTo(frame(Multiplexer.RESET, 0));
            assertThat(served.availablePermits()).isZero();

            free.release();
            limited.incoming().write(frame(Multiplexer.OPEN, 0));
            served.acquire();
            free.acquire();
        }
    }

    @Test
    void whatFollowsAResetIsDroppedAndDoesNotPassForAnEnd() throws Exception {
        var channel = new TunnelChannel(Multiplexer.ofClient(), 1, 100, 100);
        channel.receive(new byte[] {1}, 0, 1);
        channel.reset();
        channel.receive(new byte[200], 0, 200);
        channel.end();

        channel.carry(endOf(accepted::add));

        assertThatThrownBy(() -> read(accepted.take())).isInstanceOf(SocketException.class);
    }

    private static byte[] frame(byte kind, int count) {
        return ByteBuffer.allocate(9 + count).put(kind).putInt(1).putInt(count).array();
    }

    private Connection connect() throws InterruptedException {
        List<Socket> browser = new ArrayList<>();
        client.connect(endOf(browser::add), () -> {});
        return new Connection(browser.get(0), accepted.take());
    }

    /** Makes a connection on loopback, and hands its far side to {@code user}. */
    private static TunnelSocket endOf(Consumer<Socket> user) {
        try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            user.accept(new Socket(listener.getInetAddress(), listener.getLocalPort()));
            return new TcpSocket(listener.accept());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static void pump(Multiplexer from, Multiplexer to) {
        var cuts = new Random(1);
        byte[] piece = new byte[50_000];
        try (OutputStream out = to.incoming()) {
            int count;
            while ((count = from.outgoing().read(piece, 0, 1 + cuts.nextInt(cuts.nextBoolean() ? 9 : piece.length)))
                    >= 0) {
                out.write(piece, 0, count);
            }
        } catch (IOException stopped) {
            // The test is over, or fails for the bytes that it misses.
        }
    }

    private static int send(Socket socket, byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
        socket.shutdownOutput();
        return bytes.length;
    }

    private static byte[] read(Socket socket) throws IOException {
        return socket.getInputStream().readAllBytes();
    }

    private static byte[] random(int seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    private static Optional<Runnable> freeSlot() {
        return Optional.of(() -> {});
    }
}
