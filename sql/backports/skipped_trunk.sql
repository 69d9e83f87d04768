-- Says so when the trunk or a fork's upstream is hidden from the caller, who then sees none of its fixes.
--
-- needs: policies, $is_narrowed, $has_upstream
-- gives: skipped_trunk (one row for each of the two that the caller cannot read)

CREATE TEMP TABLE skipped_trunk WITH (role = 'skipped') AS
SELECT 'fixes_of_the_trunk' AS leg, 'trunk_not_readable' AS cause
FROM (SELECT bool_or(is_trunk) AS has_trunk FROM policies) WHERE $is_narrowed AND NOT has_trunk
UNION ALL
SELECT 'fixes_of_the_upstream', 'not_granted'
FROM (SELECT bool_or(is_upstream) AS is_read FROM policies) WHERE $is_narrowed AND $has_upstream AND NOT is_read;
