"""Commands that write, find, review, import and export memories."""
