"""Growing a tree: the driver, and the nodes that are split from sorted rows."""
