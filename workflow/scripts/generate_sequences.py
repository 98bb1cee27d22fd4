from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.paper.synthetic import generate_sequences

    generate_sequences(snakemake.params.source, snakemake.params.folder)
