-- Several estimates may overtake a submission. The one with the highest revision is kept.
alter table early_news add column estimate_revision bigint not null default 0;
