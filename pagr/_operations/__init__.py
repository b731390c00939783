"""The hand-written client methods. Each is a generator without I/O, which both clients run."""
