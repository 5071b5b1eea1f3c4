"""`inspect` and `convert`: what is in these files, what is missing and what was dropped."""
