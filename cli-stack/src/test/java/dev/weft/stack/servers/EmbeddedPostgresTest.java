package dev.weft.stack.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedPostgresTest {
    /** Shared, because initdb takes seconds. */
    private static Path folder;

    @BeforeAll
    static void storeARowAfterAnInterruptedFirstStart(@TempDir Path parent) throws Exception {
        folder = parent.resolve("a user's data");
        Files.createDirectories(folder.resolve(".draft-1/base"));
        try (var postgres = new EmbeddedPostgres(folder)) {
            postgres.start();
            try (Connection connection = connect(postgres);
                    Statement statement = connection.createStatement()) {
                statement.execute("create table kept as select '日本語' as word");
            }
        }
    }

    @Test
    void keepsItsDataOverARestartAndSyncsEachCommit() throws Exception {
        try (var postgres = new EmbeddedPostgres(folder)) {
            postgres.start();

            assertThat(ask(postgres, "select word || length(word) from kept")).isEqualTo("日本語3");
            assertThat(ask(postgres, "show fsync")).isEqualTo("on");
            assertThat(ask(postgres, "show synchronous_commit")).isEqualTo("on");
            assertThat(ask(postgres, "show server_version")).startsWith("18.");
            assertThat(folder.resolve(".draft-1")).doesNotExist();
        }
    }

    @Test
    void letsNobodyInWithoutThePassword() throws Exception {
        try (var postgres = new EmbeddedPostgres(folder)) {
            postgres.start();

            assertThatThrownBy(() -> DriverManager.getConnection(postgres.url(), postgres.user(), "wrong"))
                    .hasMessageContaining("password authentication failed");
            assertThat(ask(postgres, "show listen_addresses")).isEqualTo("127.0.0.1");
            assertThat(ask(postgres, "show unix_socket_directories")).isEmpty();
        }
    }

    @Test
    void replacesAServerThatWasLeftRunning() throws Exception {
        try (var orphan = new EmbeddedPostgres(folder);
                var next = new EmbeddedPostgres(folder)) {
            orphan.start();
            next.start();

            assertThat(ask(next, "select count(*) from kept")).isEqualTo("1");
            assertThatThrownBy(() -> connect(orphan)).hasMessageContaining("refused");
        }
    }

    @Test
    void sparesAProcessThatHasInheritedTheServersPid() throws Exception {
        Process bystander = new ProcessBuilder("sleep", "60").start();
        try (var postgres = new EmbeddedPostgres(folder)) {
            Files.writeString(folder.resolve("data/postmaster.pid"), bystander.pid() + "\n");

            postgres.start();

            assertThat(bystander.isAlive()).isTrue();
        } finally {
            bystander.destroy();
        }
    }

    @Test
    void aCopyOfTheFolderDoesNotStopTheOriginalsServer(@TempDir Path copy) throws Exception {
        try (var postgres = new EmbeddedPostgres(folder)) {
            postgres.start();
            Files.createDirectory(copy.resolve("data"));
            Files.copy(folder.resolve("data/postmaster.pid"), copy.resolve("data/postmaster.pid"));

            assertThat(EmbeddedPostgres.stopOrphan(copy)).isFalse();
            assertThat(EmbeddedPostgres.stopOrphan(folder)).isTrue();
            assertThat(EmbeddedPostgres.stopOrphan(folder)).isFalse();
        }
    }

    private static Connection connect(EmbeddedPostgres postgres) throws SQLException {
        return DriverManager.getConnection(postgres.url(), postgres.user(), postgres.password());
    }

    private static String ask(EmbeddedPostgres postgres, String query) throws SQLException {
        try (Connection connection = connect(postgres);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            rows.next();
            return rows.getString(1);
        }
    }
}
