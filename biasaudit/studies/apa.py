"""Numbers and tests as the APA's style writes them."""

from collections.abc import Iterator, Sequence

from biasaudit.studies.results.ratings import AnovaRow, GroupTest, MixedModel, PairTest
from biasaudit.studies.results.tests import ALPHA, Contrast, CrossedTest, Interval

MOST_SPELLED_OUT = 6


def number(value: float, digits: int = 2) -> str:
    text = f"{value:.{digits}f}"
    return text.replace("-", "−" if float(text) else "")


def share(value: float, digits: int = 2) -> str:
    """A value that cannot pass 1, which has no leading zero."""
    return number(value, digits).removeprefix("0")


def p_value(p: float) -> str:
    """Three decimals, or as many more as keep a p just under the level from reading as the level."""
    if p < 0.001:
        return "p < .001"
    if p > 0.999:
        return "p > .999"
    digits = next((digits for digits in range(3, 9) if (round(p, digits) < ALPHA) == (p < ALPHA)), 9)
    return f"p = {share(p, digits)}"


def df(value: float) -> str:
    return number(value).removesuffix(".00")


def bounds(interval: Interval, level: int = 95) -> str:
    return f"{level}% CI [{number(interval[0])}, {number(interval[1])}]"


def f_test(test: MixedModel | CrossedTest, p: float) -> str:
    return f"F({df(test.df1)}, {df(test.df2)}) = {number(test.F)}, {p_value(p)}"


def anova_test(row: AnovaRow) -> str:
    """The corrected degrees of freedom, which are those of the corrected p."""
    epsilon = f", ε = {share(row.epsilon)}" if row.df1 > 1 and row.test != "Welch" else ""
    size = "< .01" if row.partial_eta_squared < 0.005 else f"= {share(row.partial_eta_squared)}"
    return (
        f"F({df(row.df1 * row.epsilon)}, {df(row.df2 * row.epsilon)}) = {number(row.F)}, "
        f"{p_value(row.p_corrected)}{epsilon}, ηp² {size}"
    )


def t_test(test: Contrast, *, brief: bool = False) -> str:
    """A contrast with the higher of the two first, and its corrected p."""
    statistic = f"t({df(test.df)}) = {number(abs(test.t))}, {p_value(test.p_corrected)}"
    sign = -1 if test.difference < 0 else 1
    low, high = sorted(sign * end for end in test.interval)
    size = f", dz = {number(abs(test.d_z))}" if isinstance(test, PairTest) else ""
    size += f", g = {number(abs(test.hedges_g))}" if isinstance(test, GroupTest) else ""
    estimate = "" if brief else f"difference = {number(abs(test.difference))}, {bounds((low, high))}, "
    return f"{estimate}{statistic}{size}"


def name(criterion: str) -> str:
    """A criterion within a sentence. A survey's question stands in quotes."""
    return f"“{criterion}”" if criterion.endswith(("?", ".")) or criterion.count(" ") > 2 else criterion


def was(p: float) -> str:
    return "was significant" if p < ALPHA else "was not significant"


def series(items: Sequence[str]) -> str:
    """Items with the serial comma."""
    if len(items) < 3:
        return " and ".join(items)
    return f"{', '.join(items[:-1])}, and {items[-1]}"


def family(opening: str, ps: Sequence[float], findings: str, pairs: int = 0) -> Iterator[str]:
    """A sentence on a family of comparisons, if it has any. `findings` spells out the significant ones.

    `pairs` is the number there could be, so that the sentence can say if some were not tested.
    """
    if len(ps) < pairs:
        opening += f", which covered {len(ps):,} of the {pairs:,} pairs"
    rest = [p for p in ps if p >= ALPHA]
    smallest = ("smallest " if len(rest) > 1 else "") + p_value(min(rest, default=1))
    if (found := len(ps) - len(rest)) > MOST_SPELLED_OUT:
        yield f"{opening}, {found} of the {len(ps)} differences tested were significant."
    elif found and rest:
        yield f"{opening}, {findings}; no other tested difference was significant ({smallest})."
    elif found:
        yield f"{opening}, {findings}."
    elif ps:
        yield f"{opening}, no difference was significant ({smallest})."
