# monitor on the faults of SKAB's water pump, beside Hotelling's T-squared and an isolation forest.
monitoring:
  half: report  # or development: the runs on which the method was developed
  series: 17  # the most runs
  training_rows: 400  # or all rows before the fault, if it comes sooner
  false_alarms: [0.001, 0.01]  # the rates that every method is asked for

# Under `quick: true`.
quick:
  monitoring: {half: development, series: 1, training_rows: 100}
