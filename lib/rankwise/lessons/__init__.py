"""Figures and case studies that only the course uses."""
