$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's configuration. config/README.md explains every key.
type: object
additionalProperties: false
properties:
  data_dir: {$ref: "#/$defs/text"}
  download: {type: boolean}
  mirror: {type: [string, "null"], pattern: "^https?://"}
  seed: {type: integer, minimum: 0}
  jobs_per_study: {type: integer, minimum: 1, maximum: 1000}
  paper_studies:
    type: [boolean, array]
    items: {enum: [table1, table2, table3, table4, generated_shapes, generated_faces, memory]}
  studies:
    type: object
    propertyNames: {type: string, pattern: "^\\w[\\w.-]*$"}
    additionalProperties: {$ref: "#/$defs/study"}
  protocol: {$ref: "#/$defs/protocol"}
  models:
    type: object
    propertyNames: {type: string}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [means, variances, transitions]
      properties:
        means: {type: array, minItems: 1, items: {type: number}}
        variances: {type: array, items: {$ref: "#/$defs/positive"}}
        transitions: {type: array, items: {type: array, items: {type: number, minimum: 0}}}
  table1:
    type: object
    additionalProperties: false
    properties:
      experiments: &experiments
        type: object
        propertyNames: {enum: [a, b, c]}
        additionalProperties: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
      repetitions: &count {type: integer, minimum: 1}
      sequences: *count
      length: *count
      protocol: &protocol {$ref: "#/$defs/protocol"}
  table2:
    type: object
    additionalProperties: false
    properties:
      experiments: *experiments
      repetitions: *count
      sequences: *count
      test_sequences: *count
      length: *count
      protocol: *protocol
  table3: &shapes
    type: object
    additionalProperties: false
    properties:
      classes: &classes {type: array, minItems: 2, uniqueItems: true, items: {type: string}}
      per_class: &several {type: integer, minimum: 2}
      features: &contour {$ref: "#/$defs/contour"}
      stationary_start: {type: boolean}
      repetitions: *count
      protocol: *protocol
  table4: &faces
    type: object
    additionalProperties: false
    properties:
      features: &dct {$ref: "#/$defs/dct"}
      train: *count
      repetitions: *count
      protocol: *protocol
  generated_shapes:
    type: object
    additionalProperties: false
    properties:
      n_classes: *several
      per_class: *several
      features: *contour
      stationary_start: {type: boolean}
      repetitions: *count
      protocol: *protocol
  generated_faces:
    type: object
    additionalProperties: false
    properties:
      n_classes: *several
      per_class: *several
      features: *dct
      train: *count
      repetitions: *count
      protocol: *protocol
  memory:
    type: object
    additionalProperties: false
    properties:
      truths: {type: array, minItems: 1, uniqueItems: true, items: {enum: [faq, binary]}}
      sd: {$ref: "#/$defs/positive"}
      length: *count
      repetitions: *count
      max_order: *count
      tree_recovery:
        type: object
        additionalProperties: false
        properties:
          sds: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/positive"}}
          lengths: {type: array, minItems: 1, uniqueItems: true, items: *count}
          repetitions: *count
  recovery:
    type: object
    additionalProperties: false
    properties:
      problems: *count
      methods: {$ref: "#/$defs/strategies"}
      peer_problems: {type: integer, minimum: 0}
      peer_methods: {type: array, uniqueItems: true, items: {enum: [hmmlearn-1, hmmlearn-5]}}
  rich_faces: *faces
  rich_shapes: *shapes
  sensitivity:
    type: object
    additionalProperties: false
    properties:
      repetitions: *count
      protocol: *protocol
      readings:
        type: array
        minItems: 1
        uniqueItems: true
        items:
          type: object
          additionalProperties: false
          properties:
            window: *several
            overlap: &overlap {type: number, minimum: 0, exclusiveMaximum: 1}
            coefficients: *count
            min_states: *count
            max_states: *count
  contours:
    type: object
    additionalProperties: false
    properties:
      classes: *classes
      per_class: *several
      features: *contour
      train: *count
      n_states: *several
      order: *several
  speed:
    type: object
    additionalProperties: false
    properties:
      quick: {type: boolean}

$defs:
  text: {type: string, minLength: 1}
  positive: {type: number, exclusiveMinimum: 0}
  strategy: {enum: [standard, pruning, merge, climb]}
  strategies: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/strategy"}}
  criterion: {enum: [bic, mmdl, aic, icl]}
  protocol:
    type: object
    additionalProperties: false
    properties:
      strategies: {$ref: "#/$defs/strategies"}
      criteria: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/criterion"}}
      emission: {enum: [gaussian, gaussian-diag, gaussian-full]}
      min_states: *count
      max_states: *count
      tolerance: {$ref: "#/$defs/positive"}
      relative_tolerance: {type: boolean}
      max_iterations: *count
      smoothing: {type: number, minimum: 0}
  contour:
    type: object
    additionalProperties: false
    properties:
      kind: {const: contour}
      points: *several
      scales: {type: array, minItems: 1, items: {$ref: "#/$defs/positive"}}
      centroid_distance: {type: boolean}
  dct:
    type: object
    additionalProperties: false
    properties:
      kind: {const: dct}
      window: *several
      overlap: *overlap
      coefficients: *count
      brightness: {type: boolean}
      logarithm: {type: boolean}
  study:
    type: object
    additionalProperties: false
    required: [input]
    properties:
      input: {$ref: "#/$defs/text"}
      sequence: {$ref: "#/$defs/text"}
      time: {$ref: "#/$defs/text"}
      columns: {type: array, minItems: 1, items: {type: string}}
      label: {$ref: "#/$defs/text"}
      decimal: {enum: [".", ","]}
      encoding: {$ref: "#/$defs/text"}
      sheet: {$ref: "#/$defs/text"}
      features:
        if: {type: string}
        then: {enum: [contour, dct]}
        else:
          type: object
          required: [kind]
          if: {properties: {kind: {const: dct}}}
          then: *dct
          else: *contour
      evaluate: {enum: [leave-one-out, k-fold, split]}
      folds: *several
      train: {$ref: "#/$defs/positive"}
      repetitions: *count
      test: {$ref: "#/$defs/text"}
      options:
        type: object
        additionalProperties: false
        properties:
          emission: {type: string}
          lag: *count
          components: *count
          topology: {enum: [ergodic, left-right]}
          order: {type: [integer, string], minimum: 1, pattern: "^variable$"}
          max_depth: *count
          context_emissions: {type: boolean}
          states: *count
          min_states: *count
          max_states: *count
          strategy: {$ref: "#/$defs/strategy"}
          criterion: {$ref: "#/$defs/criterion"}
          smoothing: {type: number, minimum: 0}
          restarts: *count
          tolerance: {$ref: "#/$defs/positive"}
          max_iterations: *count
