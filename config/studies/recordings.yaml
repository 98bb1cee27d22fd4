# discover on public series whose regimes people labelled.
recordings:
  half: report  # or development: the series on which the method was developed
  series: 38  # the most of each benchmark

# Under `quick: true`.
quick:
  recordings: {half: development, series: 1}
