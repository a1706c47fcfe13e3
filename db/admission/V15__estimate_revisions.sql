-- An estimate is renewed while its job is queued. Of two, the one with the higher revision is the later.
alter table job add column estimate_revision bigint not null default 0;
