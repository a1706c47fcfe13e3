-- Numbers the requests for another time limit. Of two for one job, the higher is the later.
create sequence time_limit_request;

alter table job
    -- What the allocator has made of those requests, as JSON.
    add column time_limit_status text,
    add column deadline_revision bigint not null default 0;
