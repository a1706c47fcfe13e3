-- Messages that a consumer could not take in, and tries again.
create table set_aside (
    partition integer     not null,
    -- What the message is about. A later message about the same subject replaces it.
    subject   text        not null,
    id        bigint generated always as identity,
    payload   text        not null,
    tries     integer     not null default 0,
    since     timestamptz not null default now(),
    primary key (partition, subject)
);
