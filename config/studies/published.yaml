# The coverage of 95% intervals. Each design gets this many generated data sets.
coverage:
  simulations: 300

# Under `quick: true`.
quick:
  coverage: {simulations: 2}
