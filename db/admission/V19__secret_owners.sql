-- A secret without a queue is its owner's alone. Each owner and each queue has names of its own.
alter table secret drop constraint secret_pkey, alter column name set not null, alter column queue drop not null;
create unique index secret_of_owner on secret (name, owner) where queue is null;
create unique index secret_of_queue on secret (name, queue) where queue is not null;
create index secret_by_name on secret (name);

-- Whose secret each name meant when the work was accepted. An array's jobs go by their head's rows.
create table job_secret (
    job_id text not null references job on delete cascade deferrable initially deferred,
    name   text not null,
    owner  text not null,
    primary key (job_id, name)
);

-- A row holds from its revision of the service until the next row of that name.
create table service_secret (
    service  text   not null,
    name     text   not null,
    revision bigint not null,
    owner    text   not null,
    primary key (service, name, revision)
);

-- So far a name has stood for one secret.
insert into job_secret
select distinct coalesce(job.array_id, job.id), secret.name, secret.owner
from job, secret
where job.state not in ('SUCCEEDED', 'FAILED', 'CANCELLED')
  and secret.name in (select value from jsonb_each_text(job.spec::jsonb -> 'secretEnv')
                      union all select job.spec::jsonb ->> 'imagePullSecret');

-- This covers the present spec, the one for a rollback, and replicas of earlier ones. A row too many is never read.
insert into service_secret
select service.name, secret.name, 0, secret.owner
from service, secret
where strpos(service.definition, '"' || secret.name || '"') > 0
   or exists (select from replica
              where replica.service = service.name and replica.ended_at is null
                and strpos(replica.status, '"' || secret.name || '"') > 0);
