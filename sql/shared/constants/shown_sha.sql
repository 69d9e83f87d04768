-- How much of a commit id a sentence shows.

-- Short enough to read, and long enough to stay unique in a large repository.
SET shown_sha_length = 12;
