-- The message that told of a job's or a replica's end, kept so that it can be sent again.
alter table job add column last_status text;
