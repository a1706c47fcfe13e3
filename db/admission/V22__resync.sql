-- Dead letters after which admission and the allocator have yet to tell each other their state again.
create table resync_due (
    source text primary key
);
