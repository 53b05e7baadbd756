"""Tools: each kind turns arguments into a result, or raises `Failure`."""
