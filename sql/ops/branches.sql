-- Each branch's line, parent and policy, and the work that is not judged.
--
-- needs: policies, unjudged
-- gives: result (one row for each ingested branch, newest first, and then for each branch or tag that is not judged)

-- include: backports/policies.sql
-- include: backports/unjudged.sql
-- include: backports/trunk_note.sql

CREATE TEMP TABLE epistemic WITH (role = 'epistemic') AS SELECT 'heuristic' AS epistemic;

CREATE TEMP TABLE notes_unjudged WITH (role = 'notes') AS
SELECT 'To judge one of those, run `prlake ingest --branch NAME`.' AS note FROM unjudged LIMIT 1;

WITH
ingested AS (
    SELECT
        branch, is_trunk,
        CASE WHEN package <> '' THEN package WHEN NOT is_trunk THEN nullif(split_part(version, '.', 1), '') || '.x' END
            AS line,
        version, parent, parent_basis, policy, basis, active_at, age AS place,
        concat_ws(' ',
            CASE basis
                WHEN 'trunk' THEN 'It is the trunk.'
                WHEN 'upstream' THEN 'It is the upstream: fixes come from it, and none is asked of it.'
                WHEN 'setting' THEN 'The setting policies says so.'
                WHEN 'named' THEN 'It was named with --branch.'
                WHEN 'idle' THEN 'It has long had no commit or tag.'
                WHEN 'released' THEN 'It made its one release.'
                WHEN 'newest' THEN 'It is the newest branch of its parent.'
                WHEN 'superseded' THEN 'It has had no work since a later release.'
                WHEN 'only_security_fixes' THEN 'Its recent work is nearly all about security.'
                WHEN 'latest_release' THEN 'No later version is released.'
                WHEN 'parent_of_maintained' THEN 'A maintained branch takes its fixes from it.'
                WHEN 'between_maintained' THEN 'An older and a newer branch are maintained.'
                ELSE 'It has recent work.'
            END,
            CASE parent_basis
                WHEN 'setting' THEN 'The setting parents names its parent.'
                WHEN 'version' THEN 'It extends the version of its parent, and forked no later.'
                WHEN 'ancestry' THEN 'It was cut from its parent.'
            END
        ) AS why
    FROM policies
)
SELECT * EXCLUDE (place) FROM (
    SELECT * FROM ingested
    UNION ALL
    SELECT
        name, false, NULL, NULL, NULL, NULL, NULL, concat('other_', kind), active_at, CAST(rank AS BIGINT),
        CASE kind WHEN 'tag' THEN 'No ingested branch has this release.' ELSE 'Its name is not that of a release branch.' END
    FROM unjudged
) ORDER BY policy IS NULL, place;
