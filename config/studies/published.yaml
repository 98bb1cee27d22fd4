# The coverage of 95% intervals. Each design gets this many generated data sets.
coverage:
  simulations: 500

# Under `quick: true`.
quick:
  coverage: {simulations: 2}
