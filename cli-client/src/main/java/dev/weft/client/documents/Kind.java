package dev.weft.client.documents;

import dev.weft.contracts.jobs.JobRequest;
import dev.weft.contracts.json.WireName;
import dev.weft.contracts.services.ServiceRequest;
import dev.weft.contracts.sharing.PoolSpec;
import dev.weft.contracts.sharing.QueueSpec;

/** What a document describes. Each may refer to those before it, so they are applied in this order. */
public enum Kind implements WireName {
    POOL(PoolSpec.class),
    QUEUE(QueueSpec.class),
    SERVICE(ServiceRequest.class),
    JOB(JobRequest.class);

    private final Class<? extends Record> request;

    Kind(Class<? extends Record> request) {
        this.request = request;
    }

    /** The record that defines the document's fields. */
    public Class<? extends Record> request() {
        return request;
    }
}
