package dev.weft.admission.fleet;

import org.springframework.jdbc.core.JdbcTemplate;

/** A fleet that is only read, for tests in other packages. */
public final class TestFleet extends Fleet {
    public TestFleet(JdbcTemplate jdbc) {
        super(jdbc, null);
    }
}
