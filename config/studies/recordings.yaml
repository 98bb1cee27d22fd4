# discover on public series whose regimes people labelled.
recordings:
  half: report  # of TSSB, SKAB and TCPD. Or development: the series on which the method was developed
  sets: [TSSB, SKAB, TCPD, af, cgh, hapt, ion, sleep, wells, utsa]  # the last seven only if the data folder has them
  series: 38  # the most of each set
  alternatives: true  # the best of the answer and its alternatives
  told: true  # discover told the count, and told ten rows of each regime
  baselines: true  # select, and fit told the count
  # These two never run on a report half. Each searches a series three or four more times.
  robustness: true  # whether small changes of the data change the count
  proposers: true  # what is lost without each proposer

# Under `quick: true`.
quick:
  recordings: {half: development, sets: [TSSB, SKAB, TCPD, cgh], series: 1, baselines: false, robustness: false, proposers: false}
