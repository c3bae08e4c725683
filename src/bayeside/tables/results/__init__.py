"""Tables with a row for each study, arm or printed result."""
