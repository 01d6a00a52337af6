"""Audit results with made-up figures, which put the page in each of its states without any measuring."""

from biasaudit.auditing.playback import Faces, PlayerClip
from biasaudit.auditing.results import (
    AttributeAudit,
    Comparison,
    CorpusSummary,
    LabelSummary,
    Origin,
    SourceAudit,
)
from biasaudit.core.results import Estimate, Finding, MeanAndSd, NotApplicable, Note, Provenance
from biasaudit.generators.models.record import TrainingRecord
from biasaudit.measures import results as measures
from biasaudit.measures.leakage.results import Covariate, Difference, Effect, Leakage, ProbeScore
from biasaudit.report.public import AuditReport

SECTIONS = ("leakage", "origins", "classifier", "distance", "quality", "projection", "faces")
FIGURES = {
    "leak": (0.83, 0.74, 0.92, 0.001),
    "pass": (0.5, 0.46, 0.54, 0.6),
    "inconclusive": (0.55, 0.4, 0.7, 0.3),
}
REASONS = {"leak": "above-chance", "pass": "under-margin", "inconclusive": "upper-bound"}
FRAMES = 50


def estimate(value):
    return Estimate(value=value, interval=(value - 0.1, value + 0.1))


def leakage(verdict, groups):
    accuracy, low, high, p = FIGURES[verdict]
    return Leakage(
        verdict=verdict,
        reason_code=REASONS[verdict],
        balanced_accuracy=accuracy,
        interval=(low, high),
        upper_bound=high - 0.01,
        p_value=p,
        pooled_accuracy=accuracy,
        detectable=verdict == "leak",
        best_probe="linear",
        probes=[ProbeScore(name="linear", balanced_accuracy=accuracy, upper_bound=high, pooled_accuracy=0.5)],
        chance=0.5,
        margin=0.1,
        speakers=24,
        windows=480,
        groups=dict.fromkeys(groups, 12),
        small_groups={},
        unlabelled=0,
    )


def effect(groups, significant):
    return Effect(
        channel="AU12_r",
        modality="au",
        aspect="level",
        words=f"AU12, smile: higher for {groups[0]}",
        higher=groups[0],
        lower=groups[1],
        means=dict(zip(groups, (1.5, -0.5), strict=True)),
        size=1.9,
        interval=(0.9, 2.9),
        p_value=0.001 if significant else 0.4,
        significant=significant,
    )


def motion(groups):
    spread = MeanAndSd(mean=0.9018, sd=0.012)
    fit = measures.QualityMeasure(
        key="speech_fit",
        title="Fit to speech",
        family="speech",
        meaning="What it means.",
        best="high",
        overall=estimate(0.4),
        groups={group: estimate(-0.25) for group in groups},
    )
    return {
        "classifier": measures.ClassifierScore(
            classifier="the paper's network",
            runs=10,
            groups=groups,
            accuracy=spread,
            f1=MeanAndSd(mean=0.9021, sd=0.013),
            balanced_accuracy=spread,
            accuracies=(),
            confusion=((263, 4), (56, 288)),
            windows=611,
            speakers=2,
            training_windows=900,
            training_speakers=8,
        ),
        "group_distance": measures.GroupDistance(
            between=31.58,
            within=30,
            excess=estimate(0.05),
            p_value=0.2,
            channels=[measures.ChannelDistance(channel="AU12_r", between=31.58, within=30, excess=0.05)],
            group_pairs=[measures.PairDistance(groups=groups, between=31.58)],
            speakers=dict.fromkeys(groups, 12),
            pairs=100,
            sampled=False,
        ),
        "recording_distance": measures.RecordingDistance(
            generated=estimate(14.18),
            static=estimate(29),
            channels=[measures.ChannelError(channel="AU12_r", generated=14.18, static=29)],
            speakers=24,
            recordings=48,
            sampled=False,
        ),
        "quality": measures.Quality(
            headline=fit.overall,
            measures=[fit],
            liveliness=measures.Liveliness(
                state="lively", reason="It moves.", moving_channels=(), still_share=0
            ),
            speech=NotApplicable(not_applicable="There is no audio to fit."),
            speakers=24,
            windows=480,
        ),
        "projection": measures.Projection(
            points=[(0, 0, 0), (1, 2, 3), (2, 1, 0)],
            groups=(*groups, groups[0]),
            speakers=("S1", "S2", "S3"),
            windows=480,
        ),
    }


def source(name, verdict, groups=("female", "male"), attribute="gender", **changes):
    fields = {
        "name": name,
        "kind": "plugin",
        "verdict": verdict,
        "attribute": attribute,
        "leakage": leakage(verdict, groups),
        "effects": [effect(groups, verdict == "leak")],
        "gated": True,
        "channels": ("AU12_r",),
    }
    return SourceAudit(**fields | motion(groups) | changes)


def unmeasured(name):
    """A source with no speakers left to judge it on."""
    counts = {"speakers": 0, "windows": 0, "groups": {}, "small_groups": {}, "unlabelled": 0}
    nothing = Leakage(
        verdict="inconclusive", reason_code="groups-without-motion", chance=0.5, margin=0.1, **counts
    )
    reasons = {key: NotApplicable(not_applicable=f"No speakers for {key}.") for key in motion(("a", "b"))}
    return source(name, "inconclusive", leakage=nothing, effects=(), **reasons)


def bare(*sources, groups=("female", "male"), attribute="gender", **changes):
    """An audit with nothing but its sources."""
    labels = LabelSummary(
        attribute=attribute,
        groups=dict.fromkeys(groups, 12),
        merged={groups[0]: ("F", groups[0])},
        missing=("S9",),
    )
    corpus = CorpusSummary(
        name="made-up",
        recordings=48,
        speakers=24,
        speakers_with_tracks=24,
        speakers_with_audio=24,
        minutes=32,
        splits={"generator": 8, "classifier": 8, "test": 8},
        labels=[labels],
        shared_channels=("AU12_r",),
        left_out_channels=("gaze_angle_x",),
        notes=[Note(code="gaps", text="7 failed frames were dropped.", count=7, recordings=("R1",))],
    )
    fields = {
        **{"simulated": False, "attribute": attribute, "control": None, "margin": 0.1, "sections": SECTIONS},
        **{"pseudonyms": True, "sources": sources, "findings": (), "origins": (), "comparisons": ()},
        **{"covariates": (), "corpus": corpus, "faces": None, "study": None},
        "provenance": Provenance(versions={"biasaudit": "0"}, seed=0, settings={"of": attribute}, inputs={}),
    }
    return AuditReport(**fields | changes)


def full(name="smiler", groups=("female", "male"), attribute="gender"):
    """A simulated audit with every section: recordings, a reduced model that leaks and a frozen pass."""
    training = TrainingRecord(
        name=name,
        size="small",
        parameters=1000,
        epochs=3,
        speakers=8,
        windows=160,
        speech_model="logmel",
        curves={"reconstruction": [3, 2, 1]},
    )
    age = AttributeAudit(attribute="age", leakage=leakage("inconclusive", ("old", "young")), effects=())
    smile = {"AU12_r": [3 * frame / FRAMES for frame in range(FRAMES)]}
    clips = [
        PlayerClip(recording="R1", speaker="S1", group=group, speaking=[True] * frames, tracks=tracks)
        for group, frames, tracks in [
            (groups[0], FRAMES, {name: smile, "static": {"AU12_r": [0] * FRAMES}}),
            (groups[1], 10, {"ground_truth": {"AU25_r": [2] * 10}}),
        ]
    ]
    frozen = Finding(
        code="frozen-motion",
        severity="blocking",
        source="static",
        seen="Nothing moves.",
        matters="M.",
        remedy="R.",
    )
    gap = Difference(value=-0.33, interval=(-0.4, -0.26), p_value=0.002, speakers=24)
    return bare(
        source("ground_truth", "inconclusive", groups, attribute, kind="recordings", recording_distance=None),
        source(name, "leak", groups, attribute, kind="model", training=training, other_attributes=[age]),
        source("static", "pass", groups, attribute, kind="static"),
        groups=groups,
        attribute=attribute,
        simulated=True,
        findings=[frozen],
        origins=[
            Origin(
                name="speech features", detail="logmel", leakage=NotApplicable(not_applicable="No audio.")
            ),
            Origin(name="speaking mask", detail="detected", leakage=leakage("leak", groups)),
        ],
        comparisons=[Comparison(first="static", second=name, difference=gap)],
        covariates=[
            Covariate(column="room", by_group=dict.fromkeys(groups, "a 6"), p_value=0.01, differs=True)
        ],
        faces=Faces(clips=clips, averages={name: {groups[0]: {"AU12_r": 2}, groups[1]: {"AU12_r": 0}}}),
    )
