alter table job
    -- As after_ids, but these need only end. waits_for holds the unended ones of both lists.
    add column after_any_ids text[],
    -- The retryId that it was submitted with, so that a repeat of that request does not replace it.
    add column retry_id      text;
