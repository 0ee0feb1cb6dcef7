"""The learner of `leaf_model="linear"`."""
