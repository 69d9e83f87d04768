-- How much is read of an issue or pull request that is itself the question.

-- The engine cuts a text that the caller gives to the same length.
SET max_body_characters = 200000;
