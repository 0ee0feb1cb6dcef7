"""The one immutable `Tree`: its splits, their conditions, routing and the model file."""
