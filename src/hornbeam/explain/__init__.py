"""Working, rules, reasons and evaluation, as data with no formatting."""
