-- An event with a warning is no change of state. Its state and reason are those that the job had at the time.
alter table new_event add column warning text;
alter table event add column warning text;

-- The causes of the job's latest warnings, by which a repeated one is known.
alter table job add column warned_of text[];
