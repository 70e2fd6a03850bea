"""`segkit view`: a page in the browser, and the server that runs the library for it."""
