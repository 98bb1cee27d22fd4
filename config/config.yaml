# What the whole workflow shares. Each study's own defaults are in config/studies/, and a key given here overrides them.
# config/README.md explains the keys.

data_dir: data/raw
download: false
mirror: null
seed: 0
jobs_per_study: 4
quick: false

# true, false, or a list such as [table1, memory]
paper_studies: true

# Your own tables and image folders.
studies: {}

# How Tables 1 to 4, and your own studies with a `protocol`, select a model. A study's `protocol` overrides single keys.
protocol:
  strategies: [standard, pruning, merge]
  criteria: [bic, mmdl]
  emission: gaussian-diag
  min_states: 2
  max_states: 10
  tolerance: 1.0e-4
  relative_tolerance: true
  max_iterations: 1000
  smoothing: 0
  start: mixture

# Stand-ins for the paper's Fig. 1, built from its prose. Start probabilities are uniform.
models:
  a:
    means: [0, 3, 6, 9]
    variances: [0.2, 0.3, 0.4, 0.5]
    transitions: &sticky
      - [0.7, 0.1, 0.1, 0.1]
      - [0.1, 0.7, 0.1, 0.1]
      - [0.1, 0.1, 0.7, 0.1]
      - [0.1, 0.1, 0.1, 0.7]
  b:
    means: [0, 5, 5, 10]
    variances: [0.2, 0.2, 2, 0.5]
    transitions: *sticky
  c:
    means: [0, 5, 5, 10]
    variances: [0.2, 0.2, 2, 0.5]
    transitions:
      - [0.7, 0.2, 0.05, 0.05]
      - [0.05, 0.3, 0.6, 0.05]
      - [0.05, 0.05, 0.7, 0.2]
      - [0.6, 0.05, 0.05, 0.3]
  b2:
    means: [0, 5, 5, 10]
    variances: [0.4, 0.2, 2, 0.5]
    transitions: *sticky

speed:
  quick: false
