-- How much of a name or title the Markdown of a pack or brief quotes. A long one would use up the token budget.

SET quoted_name_characters = 40;
SET quoted_title_characters = 100;
