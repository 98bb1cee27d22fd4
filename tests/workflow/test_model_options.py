from structures import extended, generated

import statewise as sw


def test_a_study_takes_families_covariates_and_stays(workflow):
    generated().to_csv(workflow.folder / "rows.csv", index=False)
    options = {"emission": {"size": "gamma", "angle": "von-mises"}, "transitions_on": ["temp"], "stays": "free"}
    options |= {"means_on": "dose", "shared": ["dose"], "known_states": "label", "outliers": True, "max_states": 2}
    study = {"input": "rows.csv", "sequence": "id", "columns": ["size", "angle"], "options": options}
    workflow.run(paper_studies=False, studies={"tracks": study})

    assert sw.load(workflow.folder / "results/studies/tracks/model.json").state_names == ("rest", "work")
    shown = set(workflow.csv("studies/tracks/parameters.csv").dropna()["parameter"])
    assert shown >= {"size on dose", "angle concentration", "transition to work on temp", "stay mean"}
    assert set(workflow.csv("studies/tracks/segments.csv")["state"]) == {"rest", "work"}


def test_a_study_takes_lasting_regimes(workflow):
    extended().to_csv(workflow.folder / "rows.csv", index=False)
    study = {"input": "rows.csv", "columns": ["hum"], "options": {"regimes": "lasting", "states": 2}}
    workflow.run(paper_studies=False, studies={"hum": study})

    model = sw.load(workflow.folder / "results/studies/hum/model.json")
    assert (model.regimes, model.n_states) == ("lasting", 2)
    assert "hum step" in set(workflow.csv("studies/hum/parameters.csv")["parameter"])


def test_a_study_tells_discover_the_count_and_keeps_its_alternatives(workflow):
    extended().to_csv(workflow.folder / "rows.csv", index=False)
    study = {"input": "rows.csv", "columns": ["hum"], "options": {"discover": True, "states": 3}}
    workflow.run(paper_studies=False, studies={"hum": study})

    folder = workflow.folder / "results/studies/hum"
    first = workflow.csv("studies/hum/alternatives.csv").iloc[0]
    assert sw.load(folder / "model.json").n_states == sw.load(folder / first["folder"] / "model.json").n_states == 3
    assert first["difference"] in (workflow.folder / "results/report.html").read_text()
