-- The whole distribution of the estimate, as JSON.
alter table early_news add column estimate_curve text;
