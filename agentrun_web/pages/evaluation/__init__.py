"""The tabs on which a draft is tried: backtest, thresholds and test cases."""
