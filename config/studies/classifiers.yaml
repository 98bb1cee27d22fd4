# Classifiers with `tune`, scored on items that had no part in any choice (docs/studies/classifiers.md).
# In the first two, `classes` and `per_class` narrow the set of images.
tuned_faces:
  train: 5  # faces per person
  repetitions: 3  # random splits

tuned_shapes: {}

# Each table is sought in data_dir, as NAME_TRAIN.ts and NAME_TEST.ts or inside aeon's wheel, and then in an
# installed aeon. The vowels may also be japanese_vowels_train.csv and japanese_vowels_test.csv.
tuned_tables:
  tables: [JapaneseVowels, GunPoint, ItalyPowerDemand]
  methods: [default, calibrate, tune, time warping]

# Under `quick: true`.
quick:
  tuned_faces: {train: 2, repetitions: 1, classes: [s1, s2], per_class: 3}
  tuned_shapes: {classes: [apple, bell, cup, key], per_class: 3}
  tuned_tables: {tables: [JapaneseVowels], methods: [default, time warping]}
