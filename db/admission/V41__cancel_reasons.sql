-- The reason that names who cancelled the job, if that was not its owner.
alter table job add column cancel_reason text;
