from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.case import Results
    from statewise_studies.presentation.sections import FIGURES

    section, figure = FIGURES[snakemake.wildcards.figure]
    figure.write(Results.named(section.name, snakemake.params.cases))
