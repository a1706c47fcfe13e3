-- It outlasts a webhook that is removed, so that the receiver need not be set up again when one is put back.
create table webhook_secret (
    queue           text primary key references queue on delete cascade,
    sealed          bytea       not null,
    sealed_previous bytea,
    created_at      timestamptz not null default now()
);

-- The URL is encrypted and kept out of the queue's spec, since it often holds a credential.
create table webhook (
    queue             text primary key references queue on delete cascade,
    sealed_url        bytea       not null,
    -- Nobody starts to deliver before this time: the end of a lease, or of the pause after a failure.
    due_at            timestamptz not null default now(),
    lease             uuid,
    failures_in_a_row integer     not null default 0,
    given_up          bigint      not null default 0,
    last_delivered_at timestamptz,
    last_error        text,
    last_error_at     timestamptz
);

create table webhook_outbox (
    queue      text        not null references webhook on delete cascade,
    event_id   bigint      not null,
    -- Receivers drop repeats by it. The event's own id would not do: a restored stack uses some of those again.
    message_id uuid        not null default gen_random_uuid(),
    payload    text        not null,
    added_at   timestamptz not null default now(),
    primary key (queue, event_id)
);
