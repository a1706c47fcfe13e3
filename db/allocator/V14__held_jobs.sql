-- The jobs that admission holds and has announced. A row goes when its job is released or cancelled.
create table held_job (
    id       text primary key,
    pool     text not null,
    document text not null
);

create index held_job_by_pool on held_job (pool);
