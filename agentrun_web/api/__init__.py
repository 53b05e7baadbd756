"""The HTTP API. Thin: the rules are in the layers below."""
