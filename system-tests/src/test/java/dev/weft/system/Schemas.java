package dev.weft.system;

import dev.weft.stack.servers.EmbeddedPostgres;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** For tests of a service's tables without the service. */
public final class Schemas {
    private Schemas() {}

    /** The service's own schema, with all its migrations applied. */
    public static DataSource migrated(EmbeddedPostgres postgres, String service) {
        var database = new DriverManagerDataSource(
                postgres.url() + "?currentSchema=" + service, postgres.user(), postgres.password());
        Flyway.configure()
                .dataSource(database)
                .schemas(service)
                .locations("classpath:db/platform", "classpath:db/" + service)
                .load()
                .migrate();
        return database;
    }
}
