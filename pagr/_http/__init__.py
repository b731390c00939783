"""One API call, without I/O: configuration, attempts, retries and error mapping."""
