"""Sessions that initialize or restore a model, run its queues, and call hooks around each step."""
