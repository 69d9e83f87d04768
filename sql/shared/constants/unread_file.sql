-- How to tell that a diff from the clone is incomplete.

-- `branch_diff` writes this line in place of the hunks of a file that it could not read.
SET unread_file_pattern = '(?m)^unread file$';
