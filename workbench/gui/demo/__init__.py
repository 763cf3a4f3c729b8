"""Demo mode: a simulated expert labels a throwaway copy of the project."""
