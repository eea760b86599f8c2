"""Batches of matrices as objects, which use their structure to multiply and to solve."""
