# The pruning paper's studies, with our choices where its text is silent (docs/studies/paper.md).

# The verdicts come from these three studies and `table4`. A reading changes the base reading, {}, which is `protocol`
# and the study's own settings. It may set `tolerance`, pruning's `start`, `max_states` and its own `repetitions`.
model_readings:
  readings:
    - {}
    # Table 2's standard deviations rest on bad runs. In Table 2a at the rarest share those are a few in a hundred,
    # so `rarest_runs` repeats that experiment alone more often.
    - {tolerance: 1.0e-3, repetitions: 200, rarest_runs: 1500}
    - {tolerance: 1.0e-5}
    - {start: random}
  rarest_shares: [0.25, 0.15, 0.1]  # of the time, in each of two states of Fig. 1c; 0.25 is even
  repetitions: 60
  protocol: &published {strategies: [standard, pruning]}

kimia:
  readings: [{}, {tolerance: 1.0e-3}, {tolerance: 1.0e-5}, {start: random}]
  features: {kind: contour, points: 128, scales: [8], centroid_distance: false}
  stationary_start: true
  repetitions: 3  # for each reading
  protocol: *published

# `table4` is the base reading. Here a reading may also set `split` and the features.
face_readings:
  readings:
    - {tolerance: 1.0e-3}
    - {tolerance: 1.0e-5}
    - {start: random}
    - {split: alternate}
    - {split: first}
    - {window: 18}
  repetitions: 6
  protocol: *published

occupancy:
  rarest_shares: [0.25, 0.2, 0.15, 0.1, 0.05]
  repetitions: 50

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

# The studies from here on belong to the target `extended`.

# BIC against MMDL on each combination of these. A length is that of each of five sequences.
hard_criteria:
  columns: [1, 8]
  rarest_shares: [0.25, 0.05]
  lengths: [25, 50, 100, 400]
  repetitions: 100
  protocol: *published

other_emissions:
  length: 400
  repetitions: 100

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

# Under `quick: true`.
quick:
  model_readings: {readings: [{}, {start: random, rarest_runs: 3}], rarest_shares: [0.25, 0.1], repetitions: 2}
  kimia: {readings: [{}, {start: random}], classes: [bird, bone, brick, camel, car], per_class: 3, repetitions: 2}
  face_readings: {readings: [{split: alternate}], repetitions: 1}
  occupancy: {rarest_shares: [0.25, 0.1], repetitions: 2}
  hard_criteria: {columns: [2], rarest_shares: [0.05], lengths: [25, 50], repetitions: 2}
  other_emissions: {repetitions: 2, length: 100}
  table1: {repetitions: 2, length: 100}
  table2: {repetitions: 2, length: 100, test_sequences: 4}
  table3: {repetitions: 2, per_class: 3}
  table4: {repetitions: 1}
  generated_shapes: {n_classes: 3, per_class: 3, repetitions: 2}
  generated_faces: {n_classes: 3, per_class: 4, train: 2, repetitions: 2}
  rich_faces:
    features: {overlap: 0.5}
    repetitions: 1
    protocol: {min_states: 3, max_states: 4}
  rich_shapes:
    classes: [bird, camel, fork]
    per_class: 3
    protocol: {min_states: 3, max_states: 4}
  sensitivity:
    repetitions: 1
    readings: [{}, {window: 24}]
