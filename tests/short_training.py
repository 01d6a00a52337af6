"""Most of a small audit's time goes to the network probe, which most tests of an audit are not about."""


def shorten_training(patch):
    patch.setattr("biasaudit.measures.convnet.FEWEST_STEPS", 10)
    patch.setattr("biasaudit.measures.convnet.MOST_STEPS", 10)
    # No other test may get these results from the cache.
    patch.setattr("biasaudit.auditing.memo.code_behind", lambda _: "short")
