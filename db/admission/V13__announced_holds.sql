alter table job
    -- How often the allocator has been told of the job while it was held.
    add column announcements    bigint  not null default 0,
    -- It is to be told, for the first time or again.
    add column announcement_due boolean not null default false;

create index job_to_announce on job (position) where announcement_due;

-- The jobs that are held already. Of an array only the first 32 are announced, and the rest as those are released.
update job set announcement_due = true
from (select id, row_number() over (partition by coalesce(array_id, id) order by position) as place
      from job where held and not head) as waiting
where waiting.id = job.id and waiting.place <= 32;
