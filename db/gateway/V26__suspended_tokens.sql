-- A restore suspends every token until an admin confirms it, since any of them may have been revoked after the backup.
alter table token add column suspended boolean not null default false;
