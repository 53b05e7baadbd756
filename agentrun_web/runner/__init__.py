"""Claims runs, joins the interpreter to the journal and the adapters, and parks them."""
