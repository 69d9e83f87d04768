-- How much each line of a hunk says about the cause. The weights were tuned on advisories and trailers (docs/figures.md).

-- A line counts in full with this many words.
SET full_line_words = 6.0;
-- A line that the fix only moves or indents counts this much of one that it changes.
SET kept_line_weight = 0.3;
-- And a line beside the edit this much, divided by its distance. So such lines decide only if the fix just adds code.
SET context_line_weight = 0.05;
