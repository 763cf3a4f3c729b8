"""What the benchmarks of the learning methods share: tasks, peers and cached runs."""
