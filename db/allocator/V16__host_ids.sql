-- A host's rank is now its id, by which claims and promises name it. Those that are stored name it by its index in the
-- order of ranks, which differs once a host has been deleted. The document may hold \u0000, which jsonb refuses.
update host
set document = regexp_replace(host.document, '"rank":\s*\d+', '"rank":' || ranked.id)
from (select pool, name,
             row_number() over (partition by pool order by substring(document from '"rank":\s*(\d+)')::integer) - 1 as id
      from host) as ranked
where host.pool = ranked.pool and host.name = ranked.name;
