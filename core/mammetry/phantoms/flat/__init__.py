"""The daily plain block: its signal, noise, uniformity and defects."""
