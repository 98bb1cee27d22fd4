from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.case import Results
    from statewise_studies.presentation.sections import TABLES

    section, table = TABLES[snakemake.wildcards.table]
    table.write(snakemake.wildcards.table, Results.named(section.name, snakemake.params.cases))
