-- `affected_releases.sql` for a repository with no release branch. It has no pair to judge, so that is not even planned.

-- include: backports/policies.sql
-- include: releases/causes.sql
-- include: releases/pairs.sql
-- include: releases/stored_verdicts.sql
-- include: releases/presentation.sql
