"""The web pages. They read through the same functions as the API, and write by calling it."""
