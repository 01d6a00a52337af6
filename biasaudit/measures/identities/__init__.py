"""The third verdict: whether the groups of a generator's identities differ on the same speech."""
