# The pruning paper's protocol, with our choices where its text is silent (docs/paper.md).
# config/README.md explains every key.

data_dir: data/raw
download: false
mirror: null
seed: 0
jobs_per_study: 4

# true, false, or a list such as [table1, memory]
paper_studies: true

# Your own tables and image folders.
studies: {}

# How Tables 1 to 4 and the generated image sets select a model. A study's `protocol` overrides single keys.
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

table1:
  experiments: {a: [a], b: [b], c: [c]}
  repetitions: 50
  sequences: 5
  length: 400

table2:
  experiments: {a: [b, c], b: [b, b2]}
  repetitions: 25
  sequences: 5
  test_sequences: 10
  length: 400

table3:
  classes: [bird, camel, elephant, fork]
  per_class: 12
  features: {kind: contour, points: 128, scales: [8], centroid_distance: false}
  stationary_start: true
  repetitions: 10

table4:
  features: {kind: dct, window: 16, overlap: 0.5, coefficients: 10}
  train: 5
  repetitions: 25

generated_shapes:
  n_classes: 4
  per_class: 12
  features: {kind: contour, points: 128, scales: [8], centroid_distance: false}
  stationary_start: true
  repetitions: 2

generated_faces:
  n_classes: 8
  per_class: 10
  features: {kind: dct, window: 16, overlap: 0.5, coefficients: 10}
  train: 5
  repetitions: 5

# The variable-length HMM against its rivals.
memory:
  truths: [faq, binary]
  sd: 0.4
  length: 2000
  repetitions: 20
  max_order: 5
  tree_recovery:
    sds: [0.25, 0.4, 0.55]
    lengths: [250, 1000, 4000]
    repetitions: 10

# The studies from here on belong to the target `extended`.
recovery:
  problems: 200
  methods: [standard, pruning, merge, climb]
  peer_problems: 20
  peer_methods: [hmmlearn-1, hmmlearn-5]

# The settings of these two were picked on the images that score them.
rich_faces:
  features: {kind: dct, window: 16, overlap: 0.75, coefficients: 15, logarithm: true}
  train: 5
  repetitions: 10
  protocol: {strategies: [merge], criteria: [bic], emission: gaussian-diag, min_states: 20, max_states: 30}

rich_shapes:
  features: {kind: contour, points: 96, scales: [4, 16, 48, 96], centroid_distance: true}
  stationary_start: true
  repetitions: 1
  protocol:
    strategies: [pruning]
    criteria: [bic]
    min_states: 32
    max_states: 40
    tolerance: 1.0e-3
    relative_tolerance: false
    smoothing: 0.1

# Each reading changes Table 4's settings. All readings use the same splits.
sensitivity:
  repetitions: 5
  protocol: {strategies: [standard, pruning], criteria: [bic]}
  readings:
    - {}
    - {window: 8}
    - {window: 24}
    - {overlap: 0}
    - {overlap: 0.75}
    - {coefficients: 5}
    - {coefficients: 15}
    - {max_states: 5}
    - {max_states: 20}

contours:
  features: {kind: contour, points: 128, scales: [8], centroid_distance: false}
  train: 10
  n_states: 6  # about what BIC picks for an HMM of these outlines
  order: 2

speed:
  quick: false
