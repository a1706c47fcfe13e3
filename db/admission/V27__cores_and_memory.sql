-- Null for a host whose executor is too old to tell.
alter table host add column cpus integer, add column memory_bytes bigint, add column first_spare_port integer;

alter table pool add column contiguous boolean not null default true;

-- Null where the price follows that of a GPU.
alter table price add column per_cpu_hour numeric, add column per_gib_hour numeric;

drop function slices;

-- The cores and memory that are charged: a CPU job's, and a GPU job's beyond its GPUs' share.
alter table hold
    alter column gpus type numeric,
    add column cpus numeric not null default 0,
    add column memory_gib numeric not null default 0;

alter table used
    add column cpu_seconds numeric not null default 0,
    add column gib_seconds numeric not null default 0;

-- A hold up to a time, cut at each hour or day and at each change of its pool's price.
create function slices(held hold, grain text, up_to timestamptz)
    returns table (step timestamptz, gpu_seconds numeric, cost numeric, cpu_seconds numeric, gib_seconds numeric)
    language sql stable as $$
    select step,
           seconds * held.gpus,
           seconds * (held.gpus * per_gpu_hour
                      + held.cpus * coalesce(per_cpu_hour, per_gpu_hour * 0.01)
                      + held.memory_gib * coalesce(per_gib_hour, per_gpu_hour * 0.001))
               * case when held.class = 'spot' then spot_factor else 1 end / 3600,
           seconds * held.cpus,
           seconds * held.memory_gib
    from (select case when grain = 'day' then interval '24 hours' else interval '1 hour' end) as one (span),
         generate_series(date_trunc(grain, held.started_at, 'UTC'), up_to, span) as step,
         price,
         lateral (select extract(epoch from
             least(step + span, up_to, greatest(until, step))
             - greatest(step, held.started_at, least(since, up_to)))) as part (seconds)
    where price.pool = held.pool and seconds > 0
$$;
