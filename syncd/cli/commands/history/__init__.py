"""Commands that read the log, and take back or destroy what is in it."""
