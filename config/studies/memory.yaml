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

# On real sequences. Each model has `n_states`, the n-HMM and MTD look back `order` steps, and the VLHMM at most
# `max_depth`. `train` counts sequences. `hmm_sizes` are the numbers of states of the plain HMMs in the figure.
memory_outlines:  # One model per class of Kimia-216, or of `classes`. Each split holds out three other shapes.
  features: {kind: contour, points: 128, scales: [8], centroid_distance: false}
  train: 9
  splits: 2
  n_states: 6
  order: 2
  max_depth: 4
  hmm_sizes: [4, 6, 9, 12, 16]

memory_chorales:  # The training sets are spread evenly over 305 chorales, so they overlap.
  train: 50
  repetitions: 16
  n_states: 6
  order: 2
  max_depth: 4
  hmm_sizes: [4, 6, 9, 12, 16]

memory_motion:  # Each of the six trials, or of the first `trials`, is held out in turn.
  train: 5
  n_states: 6
  order: 2
  max_depth: 4
  hmm_sizes: [4, 6, 9, 12, 16]

# In the target `extended`: the same three sets, at several amounts of training data.
memory_growth:
  features: {kind: contour, points: 128, scales: [8], centroid_distance: false}
  train: {outlines: [2, 4, 9], chorales: [20, 50, 150], motion: [1, 2, 5]}
  repetitions: 2  # of the chorales
  n_states: 6
  order: 2
  max_depth: 4

# In the target `extended`.
contours:
  features: {kind: contour, points: 128, scales: [8], centroid_distance: false}
  train: 10
  n_states: 6  # about what BIC picks for an HMM of these outlines
  order: 2

# Under `quick: true`.
quick:
  memory:
    length: 400
    repetitions: 1
    max_order: 3
    tree_recovery: {sds: [0.25], lengths: [200, 400], repetitions: 1}
  memory_outlines: {classes: [bird, fork], splits: 1, train: 2, n_states: 2, max_depth: 2, hmm_sizes: [2, 3]}
  memory_chorales: {train: 30, repetitions: 1, n_states: 2, max_depth: 2, hmm_sizes: [2, 3]}
  memory_motion: {train: 1, trials: 1, n_states: 2, max_depth: 2, hmm_sizes: [2, 3]}
  memory_growth:
    train: {outlines: [1, 2], chorales: [5, 10], motion: [1]}
    classes: [bird, fork]
    repetitions: 1
    trials: 1
    n_states: 2
    max_depth: 2
  contours: {classes: [bird, fork], per_class: 6, train: 3, n_states: 2}
