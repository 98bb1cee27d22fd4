from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.basics.output import write_csv
    from statewise.model.collection import read_searches
    from statewise_studies.frame.case import Case
    from statewise_studies.registry import RUNNABLE

    study = RUNNABLE[snakemake.params.study]
    case = Case(**snakemake.params.case)
    searches = [search for path in snakemake.input.models for search in read_searches(path)]
    for name, table in study.classify(case, searches).items():
        write_csv(case.path / name, table)
    ensemble = next(iter(searches[0]["models"].values()))
    ensemble[0].save(case.path / "example_model.json")
