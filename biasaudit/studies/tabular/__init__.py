"""From a table to a row per rating, by listed names and by the design. Anything else is asked."""
