# discover on generated data that no Gaussian HMM describes.
misfit:
  kinds: [plain, outliers, two_chains, own_means, wandering_mean, time_of_day,
          long_stays, heavy_tails, inertia, counts, five, one,
          many_levels, far_means, own_spreads, short_panels, many_subjects, surplus_zeros, codes,
          coloured_noise, drifting_baseline, spikes, idle_column, held_values, carried_stretches,
          interpolated_stretches, ramps, averaged, noisy_walk, pink_noise, trend_in_counts]
  rows: [5000, 12000]
  problems: 25  # per kind and length
  select_problems: 10  # the first of those, on which select runs too
  gaussian_problems: 200  # from the recovery suite, to compare predictions with select's

# Under `quick: true`.
quick:
  misfit: {kinds: [plain, one], rows: [1000], problems: 1, gaussian_problems: 2}
