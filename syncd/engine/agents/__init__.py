"""The agents on this machine: which of their files are mirrored, and what syncd puts in their settings."""
