-- When the commits of a change make it read like a fix.

-- The share of a change's source commits whose subjects must read like fixes. In a long series, one "fix lint" says
-- nothing about the whole.
SET fix_commit_share = 0.5;
