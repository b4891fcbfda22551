"""From waypoints to motion: the passing order, the timing and the headings."""
