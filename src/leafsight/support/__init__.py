"""Files, fetching, threads, text, progress and HTML. Nothing here knows about leaves."""
