"""The learner of `splits="oblique"`, which finds sums of columns for the ordinary search to choose among."""
