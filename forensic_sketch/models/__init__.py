"""Which weights exist, where they live, their hashes, and what runs them."""
