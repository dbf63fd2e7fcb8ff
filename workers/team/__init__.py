"""A task on a worker: the specialist works, code checks, the reviewer judges."""
