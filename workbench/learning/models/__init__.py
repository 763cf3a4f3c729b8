"""The models: a Gaussian process and the soft-label SVM."""
