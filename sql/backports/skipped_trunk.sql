-- Says so when the trunk is hidden from the caller, who then sees none of its fixes.
--
-- needs: policies, $is_narrowed
-- gives: skipped_trunk (one row if the caller cannot read the trunk)

CREATE TEMP TABLE skipped_trunk WITH (role = 'skipped') AS
SELECT 'fixes_of_the_trunk' AS leg, 'trunk_not_readable' AS cause
FROM (SELECT bool_or(is_trunk) AS has_trunk FROM policies) WHERE $is_narrowed AND NOT has_trunk;
