"""Most of a small audit's time goes to the network probe, which most tests of an audit are not about.

`python -m tests.short_training ARGUMENTS` is the command with this change.
"""

import pytest


def shorten_training(patch):
    patch.setattr("biasaudit.measures.convnet.FEWEST_STEPS", 10)
    patch.setattr("biasaudit.measures.convnet.MOST_STEPS", 10)
    patch.setattr("biasaudit.auditing.memo._code", lambda: "short")  # No other test may get these results.


if __name__ == "__main__":
    from biasaudit.cli import main

    shorten_training(pytest.MonkeyPatch())
    main()
