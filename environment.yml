# From the root of a checkout: micromamba create -f environment.yml && micromamba activate statewise
name: statewise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14 # later ones need a C compiler for one of Snakemake's dependencies
  - charset-normalizer>=3.4
  - contourpy>=1.3
  - jinja2>=3.1
  - matplotlib-base>=3.10
  - numba>=0.63
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - pillow>=11
  - pooch>=1.8
  - pyarrow>=18
  - rich>=13
  - scikit-learn>=1.6
  - scipy>=1.14
  - threadpoolctl>=3.5
  - typer>=0.15
  - pip
  - pip:
      - snakemake[reports]>=9.27
      - --editable .
