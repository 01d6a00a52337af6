"""A small audit spends most on the network probe and the changed voices, which few tests are about."""

from biasaudit.measures.leakage import verdict
from biasaudit.measures.leakage.results import Decision


def shorten_training(patch, whole_swap=False):
    if not whole_swap:
        patch.setattr("biasaudit.corpus.swapped.ENOUGH_PAIRS", 1)
    patch.setattr("biasaudit.measures.convnet.FEWEST_STEPS", 10)
    patch.setattr("biasaudit.measures.convnet.MOST_STEPS", 10)
    patch.setattr("biasaudit.measures.leakage.assessment.decide", decide_without_passing)
    # No other test may get these results from the cache.
    patch.setattr("biasaudit.auditing.memo.code_behind", lambda _: "short")


def decide_without_passing(*arguments, **options):
    """A network that has hardly learnt finds nothing, so no test may rest a `pass` on it.

    A track that never changes still passes, since no probe is needed to show that.
    """
    decision = verdict.decide(*arguments, **options)
    if decision.verdict == "pass" and decision.reason_code != "constant":
        return Decision("inconclusive", "like-planted")
    return decision
