alter table job
    -- For a job that names `queues`: those that could take it, and what the one in `queue` has filled in.
    add column queue_choice    text,
    -- It has yet to be given one of them. Until then `queue` and `pool` are the first that could take it.
    add column queue_open      boolean not null default false,
    -- It is held for nothing but that choice.
    add column choice_due      boolean not null default false,
    add column queue_chosen_at timestamptz;

create index job_to_choose_for on job (position) where choice_due;
create index job_by_choice on job (queue_chosen_at) where queue_chosen_at is not null and state = 'QUEUED';

-- A name may mean another user's secret in each of a job's queues. A row without a queue is older than this column.
alter table job_secret
    add column queue text not null default '',
    drop constraint job_secret_pkey,
    add primary key (job_id, name, queue);
