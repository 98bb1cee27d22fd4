# From the root of a checkout: micromamba create -f environment.yml && micromamba activate statewise
name: statewise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14 # later ones need a C compiler for one of Snakemake's dependencies
  - chardet>=7.8
  - contourpy>=1.3
  - jinja2>=3.1
  - jsonschema>=4.18
  - llvmlite>=0.46
  - markupsafe>=2.1
  - matplotlib-base>=3.10
  - numba>=0.63
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2.2
  - pillow>=11
  - pooch>=1.8
  - pyarrow>=23.0.1
  - pyyaml>=6.0.1
  - rich>=13
  - scikit-learn>=1.6
  - scipy>=1.14
  - threadpoolctl>=3.5
  - typer>=0.18
  - pip
  - pip:
      - snakemake[reports]>=9.27
      - --editable .
