"""The scikit-learn classifiers that learn rules."""
