"""Simulated experts and the experiments that use them."""
