-- How much of a description is turned into search terms.

-- Ingest stores the terms of the same length, so a lake without stored terms gives the same answers.
SET stemmed_body_characters = 10000;
