"""The sync driver, and the connection management that both drivers use."""
