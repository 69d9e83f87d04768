-- How the rarity of a word is smoothed.

-- In a short history no word is yet known to be common or rare. So this many items are assumed that lack the word.
SET assumed_unrelated_items = 30;
