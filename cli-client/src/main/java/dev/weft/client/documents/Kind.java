package dev.weft.client.documents;

import dev.weft.contracts.json.WireName;

/** What a document describes. Each may refer to those before it, so they are applied in this order. */
public enum Kind implements WireName {
    POOL,
    QUEUE,
    SERVICE,
    JOB
}
