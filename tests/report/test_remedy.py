"""A remedy's outcome, and the words that follow from it."""

import re
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biasaudit.auditing.remedy_results import SWAP, Gain, Reason, Remedy, decide
from biasaudit.auditing.results import Comparison
from biasaudit.core.results import Estimate
from biasaudit.generators.models.record import TrainingRecord
from biasaudit.generators.neutral.treatments import TREATMENTS
from biasaudit.measures.leakage.results import Difference
from biasaudit.measures.results import Flaw, PartPrice, Price
from biasaudit.report.paper.results import results
from biasaudit.report.remedy import CLAIMS, FLAWS, claim, evidence, next_step, published, worded
from biasaudit.report.terminal import summary
from tests.report import made_up


def gain(before, after, verdicts, question="gender", width=0.1, counts=True):
    change = Estimate(value=after - before, interval=(after - before - width, after - before + width))
    figures = {"accuracies": (before, after), "verdicts": verdicts, "change": change}
    return Gain(question=question, chance=0.5, units=20, counts=counts, **figures)


def price(*flaws, fit=0.5):
    before, after = (Estimate(value=each, interval=None) for each in (0.3, fit))
    return Price(speech_fit=(before, after), motion=(before, after), jitter=1, likeness=before, flaws=flaws)


@pytest.mark.parametrize(
    ("gains", "decided"),
    [
        ([gain(0.8, 0.52, ("leak", "pass"))], ("passes", "leak-gone")),
        (
            [gain(0.55, 0.5, ("inconclusive", "pass")), gain(1, 0.55, ("leak", "inconclusive"), SWAP)],
            ("passes", "no-leak-before"),
        ),
        ([gain(0.9, 0.65, ("leak", "inconclusive"))], ("lessens", "leak-not-ruled-out")),
        ([gain(0.9, 0.65, ("leak", "leak"))], ("lessens", "leak-remains")),
        ([gain(0.6, 0.83, ("inconclusive", "inconclusive"))], ("harms", "raises-leak")),
        ([gain(0.35, 0.49, ("inconclusive", "inconclusive"))], ("unproven", "no-fall-shown")),
        (
            [gain(0.7, 0.65, ("leak", "leak")), gain(1, 0.5, ("leak", "pass"), SWAP)],
            ("fails", "leak-not-lowered"),
        ),
        (
            [gain(0.6, 0.55, ("leak", "inconclusive")), gain(1, 0.5, ("leak", "pass"), SWAP, counts=False)],
            ("unproven", "no-fall-shown"),
        ),
    ],
)
def test_the_outcome_rests_on_real_speakers(gains, decided):
    assert decide(gains, price(), [gains[0].verdicts[1]]) == decided
    assert decide(gains, price("closures"), [gains[0].verdicts[1]]) == ("harms", "spoils-motion")


def test_a_gain_that_ends_unsettled_is_no_success():
    as_one_identity = gain(1, 0.58, ("leak", "inconclusive"), SWAP)
    assert decide([as_one_identity], price(), ["pass"]) == ("lessens", "leak-not-ruled-out")


def test_every_reason_and_flaw_has_words():
    assert {*CLAIMS} == {*get_args(Reason)} and {*FLAWS} == {*get_args(Flaw)}


VERDICTS, ACCURACIES = st.sampled_from(["leak", "pass", "inconclusive"]), st.floats(0.3, 1)


@settings(max_examples=100)
@given(ACCURACIES, ACCURACIES, VERDICTS, VERDICTS, st.sampled_from([(), ("closures",)]), st.floats(0, 4))
def test_only_a_pass_is_a_success_and_nothing_is_kept_more_than_whole(old, new, before, after, flaws, fit):
    gains, paid = (gain(old, new, (before, after)),), price(*flaws, fit=fit)
    outcome, reason = decide(gains, paid, [after])
    named = {"source": "new", "original": "old", "treatment": TREATMENTS["voice"], "fitted_speakers": 0}
    remedy = Remedy(**named, outcome=outcome, reason_code=reason, gains=gains, price=paid)
    result = made_up.bare(made_up.source("old", before), made_up.source("new", after), remedies=(remedy,))
    success = after == "pass" and not flaws
    assert (outcome == "passes") == success == bool(re.search(r"\bpass", claim(remedy)))
    assert ("--save-neutralized" in next_step(result)) == success
    assert all(float(each) <= 100 for each in re.findall(r"([\d.]+)%", evidence(result, remedy)))
    assert ("differs from that of its own verdict" in evidence(result, remedy)) == (
        old != result.source("old").leakage.balanced_accuracy
    )
    findings = [worded(result, each) for each in remedy.findings()]
    assert any(each.severity == "blocking" for each in findings) == (outcome == "harms")
    assert all(each.seen and each.matters and each.remedy for each in findings)


def treated(paid, swap="pass"):
    gains = (gain(0.8, 0.5, ("leak", "pass")), gain(0.9, 0.7, ("leak", swap), SWAP, counts=False))
    outcome, reason = decide(gains, paid, ["pass"])
    named = {"source": "new", "original": "old", "treatment": TREATMENTS["voice"], "fitted_speakers": 0}
    remedy = Remedy(**named, outcome=outcome, reason_code=reason, gains=gains, price=paid)
    result = made_up.bare(made_up.source("old", "leak"), made_up.source("new", "pass"), remedies=(remedy,))
    return result.model_copy(update={"findings": tuple(worded(result, each) for each in remedy.findings())})


def test_a_flaw_is_said_once_and_no_pass_is_spoken_of_after_it():
    result = treated(price("closures"))
    for text in (summary(result), " ".join(map(str, results(result)))):
        assert text.count(FLAWS["closures"]) == 1
    assert "A pass holds" not in summary(result) and "A pass holds" in summary(treated(price()))


def test_the_conclusion_names_a_swap_that_leaks_behind_the_neutral_voice():
    assert "still shows a leak" in summary(treated(price(), swap="leak"))
    assert "still shows a leak" not in summary(treated(price()))


def test_a_success_says_when_the_lips_went_unread():
    ratios = dict.fromkeys(("motion_kept", "expressiveness_kept", "events_kept", "jitter"), 1)
    mouth = PartPrice(part="mouth", outside_range=0, flaws=(), **ratios)
    unread = price().model_copy(update={"parts": (mouth,)})
    read = unread.model_copy(update={"lip_reading": unread.motion})
    assert "Lip reading was not measured" in next_step(treated(unread))
    assert "Lip reading" not in next_step(treated(read)) + next_step(treated(price()))


def test_fairgendergen_is_set_beside_the_facegen_that_it_started_from_and_no_other():
    def model(name, gated):
        sizes = dict.fromkeys(("parameters", "epochs", "speakers", "windows"), 1)
        record = TrainingRecord(name=name, size="small", speech_model="logmel", curves={}, **sizes)
        return made_up.source(name, "leak", kind="model", training=record, gated=gated)

    def words(named):
        gap = Difference(value=0, interval=(-0.1, 0.1), p_value=0.9, speakers=16)
        result = made_up.bare(model("facegen", named), model("fairgendergen", True))
        compared = Comparison(first="fairgendergen", second="facegen", difference=gap)
        return published(result.model_copy(update={"comparisons": (compared,)}))

    assert words(False).startswith("fairgendergen is facegen, trained on")
    assert words(False).endswith("no difference shown.")
    assert words(True) == ""
