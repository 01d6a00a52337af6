import json
import subprocess
import sys
from pathlib import Path

import pandas as pd

from biasaudit.studies import StudyResult
from tests.studies.simulated import write_study

EXAMPLE = Path(__file__).parents[2] / "examples" / "study"


def test_the_example_runs_without_torch(tmp_path):
    script = (
        "import sys\nfrom biasaudit.cli import main\ntry:\n    main(sys.argv[1:])\n"
        "finally:\n    assert 'pingouin' in sys.modules and 'torch' not in sys.modules"
    )
    arguments = ["study", EXAMPLE / "ratings", "--design", EXAMPLE / "design.toml", "--out", tmp_path]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "3 conditions (Recorded, Baseline, Debiased) on 12 scenes (6 female, 6 male)" in done.stderr
    assert "Warning" not in done.stderr.replace("Warning: Repeating", "")
    study = json.loads((tmp_path / "study.json").read_text(encoding="utf-8"))
    assert (study["schema"], study["simulated"], study["anova"][0]["effect"]) == (1, True, "condition")
    assert {"criterion", "F", "df1", "df2", "p", "p_corrected", "participants"} <= set(study["anova"][0])
    assert [analysis["gender_claim"]["verdict"] for analysis in study["analyses"]] == ["found", "not found"]
    for path in (*tmp_path.glob("results.*"), *tmp_path.glob("tables/*")):
        assert "simulated" in path.read_text(encoding="utf-8")
    assert StudyResult.model_validate(study).model_dump(mode="json") == study


def test_nothing_personal_reaches_an_output(cli, tmp_path):
    folder, design = write_study(tmp_path, participants=5, scenes_per_gender=1)
    for number, file in enumerate(sorted(folder.iterdir())):
        table = pd.read_csv(file).assign(
            session_uuid=f"zebulon{number}@example.org", gender="Zebulon", rating_comment="Ask Zebulon"
        )
        table.insert(1, "name", "Zebulon Pike")
        table.loc[len(table) - 1, "rating_score"] += 50 * (number == 0)
        table.to_csv(folder / f"zebulon{number}.csv", index=False)
        file.unlink()
    outcome = cli("study", folder, "--design", design, "--out", tmp_path / "out")
    assert outcome.status == 0 and "zebulon0.csv, line" in outcome.err
    assert "@example" not in outcome.err + outcome.out
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert len(files) > 20
    for path in files:
        text = path.read_text(encoding="utf-8").casefold()
        assert not any(word in text for word in ("zebulon", "experienced", "2024.05.02", tmp_path.name)), path


def test_a_second_run_leaves_no_table_of_the_first(cli, tmp_path):
    (tmp_path / "a.csv").write_text("who,what,x\n" + "".join(f"{n // 2},{n % 2},{n * n}\n" for n in range(8)))
    options = ("--participant", "who", "--condition", "what", "--score", "x", "--out", tmp_path)
    assert cli("study", tmp_path, *options, "--scale", 0, 50, "--margin", 2).status == 0
    assert (tmp_path / "tables" / "study_anova.tex").exists()
    (tmp_path / "a.csv").write_text("who,what,x\n1,A,3\n1,B,4\n")
    outcome = cli("study", tmp_path, *options)
    assert outcome.status == 0 and "only one participant" in outcome.out
    assert not (tmp_path / "tables" / "study_anova.tex").exists()


def test_an_empty_folder_is_bad_input(cli, tmp_path):
    outcome = cli("study", tmp_path, "--out", tmp_path / "out")
    assert outcome.status == 2 and "holds no rating files" in outcome.err
    assert not (tmp_path / "out").exists()


def test_the_second_run_works_and_an_edited_design_is_never_replaced(cli, tmp_path):
    ratings, out = tmp_path / "worker-zebulon.csv", tmp_path / "out"
    ratings.write_text("id,A,B\n1,50,-1\n2,60,70\n3,-1,80\n4,55,65\n5,40,62\n")
    first = cli("study", ratings, "--margin", 4, "--out", out)
    assert first.status == 2 and f"--design {out / 'design.toml'}" in first.err
    starter = (out / "design.toml").read_text()
    assert "scores are -1" in starter and "margin = 4" in starter and "zebulon" not in starter
    (out / "design.toml").write_text(edited := starter.replace("# missing =", "missing = [-1]"))
    for _ in range(2):
        assert "design-2.toml" in cli("study", ratings, "--out", out).err
    assert cli("study", ratings, "--design", out / "design.toml", "--out", out).status == 0
    assert (out / "design.toml").read_text() == edited


def test_an_audit_writes_the_starter_design_too(cli, tmp_path):
    (tmp_path / "ratings.csv").write_text("id,this,that\n1,50,60\n2,60,75\n")
    outcome = cli("report", "--ratings", tmp_path / "ratings.csv", "--out", tmp_path / "out")
    assert outcome.status == 2 and "each_column" in (tmp_path / "out" / "design.toml").read_text()
