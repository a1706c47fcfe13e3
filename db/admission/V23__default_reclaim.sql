-- A new stack's queue "default" gets the reclaimWithin of any new queue. A stack that has been used keeps what it has stored.
update queue set spec = replace(spec, '"reclaimWithin": "PT0S"', '"reclaimWithin": "PT15M"')
where name = 'default'
  and not (select is_called from rules_revision)
  and not exists (select from host)
  and not exists (select from job);
