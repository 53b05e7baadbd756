"""Judges and agents, on the SDKs of the services behind them."""
