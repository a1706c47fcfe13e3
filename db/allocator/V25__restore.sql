-- The latest restore from a backup, if there has been one. 'weft restore' writes the row.
create table restore (
    backup_taken_at timestamptz not null,
    restored_at     timestamptz not null,
    confirmed       boolean     not null default false
);
