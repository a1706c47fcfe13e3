alter table service
    -- The last put, while it waits for its `after`, or because one of those did not succeed.
    add column held       text,
    -- These two are set only while it waits: the jobs that have yet to succeed, and the queue that it names.
    add column waits_for  text[],
    add column held_queue text;

create index service_waiting on service (name) where waits_for is not null;

-- A put that waits keeps its bundle too.
create or replace view bundle_of_service as
select name as service, definition::jsonb #>> '{current,user}' as owner, named.id
from service,
     lateral (values (definition::jsonb #>> '{current,spec,bundle}'), (definition::jsonb #>> '{previous,bundle}')) as named (id)
where strpos(definition, '"bundle":"') > 0
union all
select name, held::jsonb #>> '{next,user}', held::jsonb #>> '{next,spec,bundle}'
from service
where waits_for is not null and strpos(held, '"bundle":"') > 0;
