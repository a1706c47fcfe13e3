-- Uploaded code. Two users who upload the same archive each have their own copy.
create table bundle (
    owner    text        not null,
    -- The archive's SHA-256, which is checked when received reaches size.
    id       text        not null,
    size     integer     not null,
    received integer     not null,
    -- When it was last uploaded or named by new work, to the minute.
    used_at  timestamptz not null,
    primary key (owner, id)
);

create index bundle_by_use on bundle (used_at);

create table bundle_chunk (
    owner text    not null,
    id    text    not null,
    start integer not null,
    bytes bytea   not null,
    primary key (owner, id, start),
    foreign key (owner, id) references bundle on delete cascade
);

-- The bytes are compressed already.
alter table bundle_chunk alter column bytes set storage external;

-- The second condition spares every other job the parsing of its spec.
create index job_by_bundle on job (owner, (spec::jsonb ->> 'bundle'))
    where ended_at is null and strpos(spec, '"bundle":"') > 0;

-- A service keeps the bundle that a rollback would need, too.
create view bundle_of_service as
select name as service, definition::jsonb #>> '{current,user}' as owner, named.id
from service,
     lateral (values (definition::jsonb #>> '{current,spec,bundle}'), (definition::jsonb #>> '{previous,bundle}')) as named (id)
where strpos(definition, '"bundle":"') > 0;

create view bundle_in_use as
select owner, spec::jsonb ->> 'bundle' as id from job where ended_at is null and strpos(spec, '"bundle":"') > 0
union all
select owner, id from bundle_of_service;
