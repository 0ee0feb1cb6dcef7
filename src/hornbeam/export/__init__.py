"""Programs that predict what the tree predicts."""
