"""The parts of a brief. Each returns its items, most important first, and changes nothing."""
