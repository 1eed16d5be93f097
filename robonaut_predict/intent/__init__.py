"""Which target an operator is reaching for (Martin et al.)."""
