"""TreeSHAP's kernels, and the form in which they read a model."""
