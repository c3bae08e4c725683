"""Building, eliciting and weighing a prior."""
