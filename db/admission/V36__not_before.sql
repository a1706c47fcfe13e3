-- The notBefore of a held job or array that waits for nothing else.
alter table job add column held_until timestamptz;

create index job_by_release_time on job (held_until) where held_until is not null;
