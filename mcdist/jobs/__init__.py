"""The kinds of work: what each plans, simulates, merges and reports."""
