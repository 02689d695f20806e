"""The HTTP API, the page, and the build of that page that runs offline."""
