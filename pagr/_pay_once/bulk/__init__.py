"""`render_many`: reads rows, schedules their batches, saves their files and reports them."""
