-- A sign-in link's token is no longer stored. The stored ones are known by their user, role and life.
update token set revoked = true
where document::json ->> 'user' = 'admin' and document::json ->> 'role' = 'admin' and document::json ->> 'uid' is null
  and (document::json ->> 'expiresAt')::timestamptz - (document::json ->> 'createdAt')::timestamptz = interval '168 hours';

-- Such a token owned all that admin.token submitted, and could open a shell there.
update token set revoked = true where document::json ->> 'user' = 'admin' and document::json ->> 'role' = 'user';
