-- When the last job of an ended array ended on its host, if the array has a deadline. ended_at is only when that was heard.
alter table job add column last_end timestamptz;
