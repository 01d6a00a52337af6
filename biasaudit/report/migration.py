"""Results of 0.3.0 and earlier hold a verdict's reason only as a sentence. This gives them today's fields."""

import re
from contextlib import suppress
from typing import Any

from biasaudit.auditing.remedy_results import Gain, decide, deciding
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.results import Price

REASON_CODES = {
    "unaudited: ": "unaudited-fields",
    "the same in every window": "constant",
    "under the line of": "under-margin",
    "own timing can account": "set-up",
    "larger than most planted signals": "outweighs-planted",
    "that is over the line": "over-margin",
    "is above chance": "above-chance",
    "has no labels": "no-labels",
    "only one group": "one-group",
    "nothing to probe for|for the changed voices only": "groups-without-motion",
    "two groups of at least two": "small-groups",
    "One utterance allows": "one-utterance",
    "could be compared in both voices": "few-compared",
    "too few strata": "unmixed-strata",
    "there are too few|A test needs at least": "too-few-units",
    "against the rest does not pass": "doubtful-group",
    "accuracy may reach": "upper-bound",
    r"but pooled \w+ read": "pooled-accuracy",
    "a faint, steady cue": "steady-cue",
    "not tested on planted": "not-planted",
    "cannot be ruled out": "like-planted",
    "found only|signals planted in this output were found": "weak-probes",
}
"""By a part of the sentence that each reason had. The first that matches holds."""


def migrate(content: dict[str, Any]) -> dict[str, Any]:
    """The parsed JSON of any result, with keys added and none changed."""
    _add_reason_codes(content)
    with suppress(KeyError, TypeError):  # A damaged remedy then lacks its fields, and is refused.
        for remedy in content.get("remedies", ()):
            remedy |= {} if "outcome" in remedy else _remedy_fields(remedy)
    if isinstance(corpus := content.get("corpus"), dict) and "files_as_speakers" not in corpus:
        unlabelled = not any(each.get("groups") for each in corpus.get("labels", ()))
        corpus["files_as_speakers"] = unlabelled and corpus.get("speakers") == corpus.get("recordings") != 1
    return content


def _remedy_fields(remedy: dict[str, Any]) -> dict[str, Any]:
    """Release 0.3.0 also called a fall without a pass a success, so the outcome is decided anew."""
    gains = [Gain.model_validate(each) for each in remedy["gains"]]
    price = remedy["price"] and Price.model_validate(remedy["price"])
    outcome, reason = decide(gains, price, [gain.verdicts[1] for gain in deciding(gains)])
    chosen = {"treatment": remedy["choice"]["treatment"], "fitted_speakers": remedy["choice"]["speakers"]}
    return {"outcome": outcome, "reason_code": reason, **chosen}


def _add_reason_codes(node: Any) -> None:
    if (
        isinstance(node, dict)
        and {"verdict", "reason", "margin"} <= node.keys()
        and "reason_code" not in node
    ):
        node |= _fields(node)
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _add_reason_codes(child)


def _fields(verdict: dict[str, Any]) -> dict[str, Any]:
    """Without a code for a sentence that no release wrote, so that the result is refused as damaged."""
    reason = str(verdict["reason"])
    codes = (code for part, code in REASON_CODES.items() if re.search(part, reason))
    fields: dict[str, Any] = {"reason_code": next(codes, None)}
    if names := re.search(r"unaudited: (.*)\.$", reason):
        fields["unaudited"] = names[1].split(", ")
    if timing := verdict.get("timing"):
        fields["set_up"] = _set_up(timing)
    more = verdict.get("more_speakers") or verdict.get("more_units")
    if to_pass := re.search(r"a pass would take about (\d+)", reason):
        return fields | {"more_to_leak": more, "more_to_pass": int(to_pass[1])}
    leaks = "more_units" in verdict and (verdict.get("balanced_accuracy") or 0) >= 0.5 + verdict["margin"]
    return fields | {"more_to_leak" if leaks else "more_to_pass": more}


def _set_up(timing: dict[str, Any]) -> dict[str, Any] | None:
    """0.3.0 weighed the timing alone, and did not say which of its traits differed."""
    if not (timing["explains"] or timing["p_value"] <= ALPHA):
        return None
    means = {"speaking": timing["speaking"], "length": timing["seconds"]}
    gaps = {
        trait: (max(each.values()) - min(each.values())) / max(each.values()) for trait, each in means.items()
    }
    return {
        "differences": [
            {"trait": trait, "means": means[trait], "deviations": {}}
            for trait in means
            if gaps[trait] >= min(0.01, max(gaps.values()))
        ],
        "alike_p_value": timing["beyond_p_value"],
        "explains": timing["explains"],
    }
