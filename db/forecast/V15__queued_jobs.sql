-- What it takes to renew the estimates of queued jobs. A job that was submitted before has no pool, and keeps its estimate.
alter table job
    add column pool              text,
    add column partition         integer,
    add column started           boolean not null default false,
    add column estimate_revision bigint  not null default 0;
