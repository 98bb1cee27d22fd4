# Every stage on very little data, to check that the workflow runs. Too small for any verdict.

jobs_per_study: 1

protocol: {max_states: 5}

table1: {repetitions: 2, length: 100}
table2: {repetitions: 2, length: 100, test_sequences: 4}
table3: {repetitions: 2, per_class: 3}
table4: {repetitions: 1}
generated_shapes: {n_classes: 3, per_class: 3, repetitions: 2}
generated_faces: {n_classes: 3, per_class: 4, train: 2, repetitions: 2}

memory:
  length: 400
  repetitions: 1
  max_order: 3
  tree_recovery: {sds: [0.25], lengths: [200, 400], repetitions: 1}

recovery: {problems: 2, peer_problems: 1, peer_methods: [hmmlearn-1]}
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
contours: {classes: [bird, fork], per_class: 6, train: 3, n_states: 2}

speed: {quick: true}
