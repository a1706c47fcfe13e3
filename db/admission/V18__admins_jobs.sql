-- Whether a held job's owner submitted it as an admin. Null for one that was stored before this was recorded.
alter table job add column by_admin boolean;
