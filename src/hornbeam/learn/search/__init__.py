"""The exact search for one node's best split, in its sorted rows."""
