-- Null where no utilization was read. Unlike the other sums, these also cover holds that have not ended.
alter table used add column measured_seconds numeric, add column busy_seconds numeric;

-- A host's latest running totals for a hold, from which the next ones tell what is new.
create table gpu_time (
    hold_id          text        not null references hold on delete cascade,
    host             text        not null,
    since            timestamptz not null,
    until            timestamptz not null,
    measured_seconds numeric     not null,
    busy_seconds     numeric     not null,
    primary key (hold_id, host, since)
);
