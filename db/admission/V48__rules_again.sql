-- The rules that the allocator has stored lack each queue's maxPriority, so admission must send them again. A stack that has
-- never sent any has only the queue "default" as it was made, which is what the allocator assumes.
insert into resync_due select 'rules' from rules_revision where is_called;
