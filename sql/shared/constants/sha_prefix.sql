-- How much of a commit id is enough to name the commit.

-- Git's shortest default abbreviation. A join compares this much first, so that it can be a hash join.
SET sha_prefix_length = 7;
