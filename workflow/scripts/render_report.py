from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from pathlib import Path

    from statewise_studies.frame.plain_files import read_json
    from statewise_studies.presentation.report import write_report
    from statewise_studies.provenance import commit

    provenance = {"Commit": commit(Path(snakemake.params.root))} | read_json(snakemake.input.environment)
    write_report(**snakemake.params.contents, provenance=provenance)
