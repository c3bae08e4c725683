"""The study file, and running it. Flags and forms become a study too, so every door comes through here."""
