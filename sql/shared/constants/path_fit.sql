-- How well a path in a report fits a file of the same name. Only the order of the values matters.

-- The report's path ends with the file's whole path. The length of that is added, so that the longest wins.
SET whole_path_fit = 1000;
-- The file's path ends with the report's.
SET path_suffix_fit = 500;
-- Neither ends with the other, but the file's folder does not contradict the report.
SET same_folder_fit = 100;
