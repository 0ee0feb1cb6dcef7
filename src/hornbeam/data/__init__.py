"""Files and frames become a `Table` of numbers and the `Schema` that says what they mean."""
