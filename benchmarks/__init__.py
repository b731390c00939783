"""`make bench`: both clients beside hand-written ones. docs/performance.md has the method."""
