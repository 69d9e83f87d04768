-- The granted branches. The other queries here read them as `granted`, and their own table as `shared`.
SELECT * FROM branches WHERE regexp_like(branch, CAST($1 AS VARCHAR))
