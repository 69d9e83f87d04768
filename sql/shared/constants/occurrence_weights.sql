-- What one occurrence of a word or name counts, by where it stands in a report. One in the prose counts 1.

-- The title says what the report is about.
SET title_occurrence_weight = 3;
-- A pasted log or listing repeats words that the author did not choose, so they count less, and only a few times.
SET pasted_occurrence_weight = 0.4;
SET max_pasted_occurrences = 3;
