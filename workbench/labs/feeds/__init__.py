"""Where the labs get their data: generators, examples, or the user's own."""
