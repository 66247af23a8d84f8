"""Compare matchers on problems with known answers: design, trials, journal, tables, plots."""
