package dev.weft.allocator.store;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

/**
 * A row of the table "pool". The scheduler's memory, the rules and {@code farewell}, which is {@link
 * StoredPool#lastDismissal}, are JSON.
 */
@Entity
@Table(name = "pool")
class PoolRow {
    @Id
    String name;

    int partition;

    String memory;
    String rules;
    String farewell;

    protected PoolRow() {}

    PoolRow(String name, int partition, String memory, String rules, String farewell) {
        this.name = name;
        this.partition = partition;
        this.memory = memory;
        this.rules = rules;
        this.farewell = farewell;
    }
}
