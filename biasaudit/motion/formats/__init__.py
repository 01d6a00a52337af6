"""One reader for each kind of motion file. Each takes a path and what was declared, and gives `RawRows`."""
